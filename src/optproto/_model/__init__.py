"""The type model: schemas, their fields, and the kinds of value that fields hold."""

from optproto._model.annotations import (
    buf_rules,
    is_output_only,
    oneof_rules_of,
    oneofs_of,
    python_module_of,
    rules_of,
)
from optproto._model.builder import (
    attribute_source,
    check_oneofs,
    compile_getters,
    compile_setter,
    function_source,
    run_source,
    with_keywords,
)
from optproto._model.catalog import Catalog
from optproto._model.choices import Choice
from optproto._model.compat import (
    DECODE_ERRORS,
    bytes_of,
    container,
    is_repeated,
    proto_of,
    reachable,
    sorted_keys,
)
from optproto._model.extensions import Extended
from optproto._model.fields import (
    Field,
    ListField,
    MapField,
    MessageField,
    default_texts,
    listed,
    stated,
)
from optproto._model.forms import EnumForm, ShortForm, TextForm, built_in_name, family_of, form_of
from optproto._model.frozen import FrozenMap
from optproto._model.kinds.enums import EnumKind, OptionsEnum
from optproto._model.kinds.kind import Json, Kind, NamedKind, Rule, Wrapper
from optproto._model.kinds.scalars import BoolKind, FloatKind, IntKind
from optproto._model.kinds.text import BytesKind, TextKind, is_placeholder, may_mislead
from optproto._model.names import OPTIONS_MEMBERS
from optproto._model.packed import AnyKind
from optproto._model.replaced import changing_part, holder_if_set, holder_of, reconcile
from optproto._model.schema import Schema
from optproto._model.steps import (
    APPEND,
    Container,
    StepError,
    TypedStep,
    UnknownFieldError,
    extension_hint,
    follow,
    next_step,
)
