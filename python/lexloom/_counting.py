"""Passes documents to a native counter, through the steps of their analysis that stay in Python."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any

from lexloom._analysis import Plan, Step, plan_analysis
from lexloom._analyzer_cache import analyzer_for, slot_for
from lexloom._documents import Columns, column, rows
from lexloom._native import Analyzer, Counter


def count_documents(counter: Counter, vectorizer: Any, documents: Iterable[Any]) -> None:
    """Adds a row to `counter` for each of `documents`, as `vectorizer` analyzes it."""
    # The shortcut for a list of strings under parameters that have been seen before.
    slot = slot_for(vectorizer) if type(documents) is list else None
    if slot:
        remaining = iter(documents)
        if not (uncounted := counter.add_texts(slot[0], remaining)):
            return
        documents = chain(uncounted, remaining)

    analyze = vectorizer.build_analyzer()
    plan = plan_analysis(analyze)
    analyzer = None if plan is None else analyzer_for(vectorizer, plan.recipe)
    if plan is None or analyzer is None:
        counter.add_features(_apply(analyze, rows(documents)))
        return

    needs_no_python = (plan.decode_keeps_str or not plan.decode) and not plan.preprocess
    if slot is not None and needs_no_python:
        slot[:] = [analyzer]
    if needs_no_python and type(documents) is not list:
        if isinstance(documents, Columns):
            for batch in documents._lexloom_columns():
                counter.add_column(analyzer, batch)
            return
        if (arrow := column(documents)) is not None:
            if arrow.is_text:
                counter.add_column(analyzer, arrow)
                return
            # A stream can be exported only once, so its rows must come from this column.
            documents = rows(arrow)
    _count_objects(counter, analyzer, plan, analyze, rows(documents))


def _count_objects(
    counter: Counter, analyzer: Analyzer, plan: Plan, analyze: Step, documents: Iterable[Any]
) -> None:
    """Counts documents that are Python objects. `analyze` is the whole analysis, in Python."""
    decode_later = plan.decode
    if plan.decode and (plan.preprocess or not plan.decode_keeps_str):
        documents = _apply(plan.decode, documents)
        decode_later = None
    if plan.preprocess:
        documents = _apply(plan.preprocess, documents)

    # `add_texts` hands back each batch that is not all `str`. Such a batch is decoded and tried
    # again, and what is still not text gets the remaining steps in Python, with their errors.
    remaining = iter(documents)
    while uncounted := counter.add_texts(analyzer, remaining):
        decoded = _apply(decode_later, uncounted) if decode_later else iter(uncounted)
        while not_text := counter.add_texts(analyzer, decoded):
            done = ["decoder", "preprocessor"] if plan.preprocess else ["decoder"]
            counter.add_features(_apply(partial(analyze, **dict.fromkeys(done)), not_text))


def _apply(step: Step, documents: Iterable[Any]) -> Iterator[Any]:
    """Like `map`, but a `StopIteration` from `step` is an error, and does not end the loop."""
    return (step(document) for document in documents)
