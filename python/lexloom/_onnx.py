"""Lets `skl2onnx` convert our vectorizers.

`skl2onnx` finds a converter by a model's exact class, so it has none for a subclass. A model can
supply its own through the two public methods below, which forward to those of scikit-learn's class.
"""

from collections.abc import Callable
from typing import Any, ClassVar


class Exportable:
    """A mixin for a subclass of `_sklearn_class` that behaves exactly as that class does."""

    _sklearn_class: ClassVar[type]

    def _onnx_alias(self, operator: Any) -> Any:
        """The name under which `skl2onnx` knows the operator."""
        from skl2onnx._supported_operators import sklearn_operator_name_map as aliases

        if operator.type is not None:
            return operator.type
        if type(self).__module__ not in ("lexloom", "lexloom.dask"):
            raise TypeError(
                f"what {type(self).__name__} overrides would be lost in ONNX; "
                "register it with skl2onnx.update_registered_converter"
            )
        # The options that a model takes are looked up by its class too.
        return aliases.setdefault(type(self), aliases[self._sklearn_class])

    def onnx_shape_calculator(self) -> Callable[..., None]:
        """Gives `skl2onnx` the shape calculator of scikit-learn's class."""
        from skl2onnx.common._registration import get_shape_calculator

        def calculate(operator: Any) -> None:
            get_shape_calculator(self._onnx_alias(operator))(operator)

        return calculate

    def onnx_converter(self) -> Callable[..., None]:
        """Gives `skl2onnx` the converter of scikit-learn's class."""
        from skl2onnx.common._registration import get_converter

        def convert(scope: Any, operator: Any, container: Any) -> None:
            if container.options and self._sklearn_class in container.options:
                # Options that the user gave for scikit-learn's class apply to ours too.
                inherited = {type(self): container.options[self._sklearn_class]}
                container.options = inherited | container.options
            get_converter(self._onnx_alias(operator))(scope, operator, container)

        return convert
