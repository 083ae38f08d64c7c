"""Lets `skl2onnx` convert our vectorizers.

It finds a converter by a model's exact class, unless the model has the two methods below.
"""

from collections.abc import Callable
from typing import Any, ClassVar


class Exportable:
    _original: ClassVar[type]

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
        return aliases.setdefault(type(self), aliases[self._original])

    def onnx_shape_calculator(self) -> Callable[..., None]:
        """For `skl2onnx`: the shape calculator of scikit-learn's class."""
        from skl2onnx.common._registration import get_shape_calculator

        def calculate(operator: Any) -> None:
            get_shape_calculator(self._onnx_alias(operator))(operator)

        return calculate

    def onnx_converter(self) -> Callable[..., None]:
        """For `skl2onnx`: the converter of scikit-learn's class."""
        from skl2onnx.common._registration import get_converter

        def convert(scope: Any, operator: Any, container: Any) -> None:
            if container.options and self._original in container.options:
                container.options = {
                    type(self): container.options[self._original]
                } | container.options
            get_converter(self._onnx_alias(operator))(scope, operator, container)

        return convert
