"""Every setting, typed and checked. `conf/base` and `docs/settings.md` say what each means."""

from collections.abc import Mapping
from datetime import date
from os import PathLike
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_serializer,
    model_validator,
)

from bakeoff.core.errors import InputError, suggestion


def _as_list(value: Any) -> Any:
    """Let one value stand for a list of it, since `--params` cannot carry a list."""
    return value if isinstance(value, list | tuple) else [value]


def _as_optional_list(value: Any) -> Any:
    return [] if value is None else _as_list(value)


def _in_order(values: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(sorted(set(values)))


def _as_day_text(value: Any) -> Any:
    return value.strftime("%Y-%m-%d") if isinstance(value, date) else value


def _is_a_day(value: str) -> str:
    return date.fromisoformat(value).isoformat()


def _with_text_keys(value: Any) -> Any:
    """YAML reads `yes` and `1` as other things. An entry that is set to null is taken out."""
    if not isinstance(value, dict):
        return value
    return {str(key): item for key, item in value.items() if item is not None}


Entries = BeforeValidator(_with_text_keys)
Names = Annotated[tuple[str, ...], BeforeValidator(_as_optional_list)]
Labels = Annotated[tuple[bool | int | float | str, ...], BeforeValidator(_as_optional_list)]
Grid = dict[str, Annotated[list[Any], BeforeValidator(_as_list), Field(min_length=1)]]
Mark = Literal["point", "comma", ".", ","]
Day = Annotated[str, BeforeValidator(_as_day_text), AfterValidator(_is_a_day)]
Days = Annotated[int, Field(ge=1, le=36_500)]
Weight = Annotated[float, Field(ge=0)]
Word = Annotated[str, Field(min_length=1, max_length=40)]

AMOUNTS = ("event_cost", "success_rate", "action_cost", "false_alarm_cost")
MOST_ACTIONS = 10
ADVERSE = (
    "declin",
    "reject",
    "deny",
    "refus",
    "block",
    "cancel",
    "suspend",
    "investigat",
    "audit",
    "review",
    "turn down",
)
FAVOURABLE = ("call", "offer", "mail", "text", "remind", "contact", "help", "invite", "approv")
# The sections that a trained model, and what is said of it, depend on.
STUDY_SECTIONS = ("data", "history", "split", "selection", "economics", "shipping", "report")


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False
    )


class Label(Section):
    """What people read in place of a column's name, and of its values."""

    name: Annotated[str, Field(min_length=1, max_length=120)] | None = None
    values: Annotated[dict[str, Annotated[str, Field(min_length=1, max_length=120)]], Entries] = {}

    @model_validator(mode="before")
    @classmethod
    def _takes_a_name(cls, value: Any) -> Any:
        return value if isinstance(value, dict | Label) else {"name": value}


class Data(Section):
    file: str | None = None
    target: str | None = None
    positive: Labels = ()
    ignore: Labels = ()
    id: str | None = None
    exclude: Names = ()
    keep: Names = ()
    protected: Names = ()
    incumbent: str | None = None
    incumbent_acts: Labels = ()
    monotone: Annotated[dict[str, Literal["up", "down"]], Entries] = {}
    special: Annotated[
        dict[str, Annotated[tuple[float, ...], BeforeValidator(_as_list)]], Entries
    ] = {}
    labels: Annotated[dict[str, Label], Entries] = {}
    group: Literal[False] | str | None = None
    time: str | None = None
    treatment: str | None = None
    control: bool | int | float | str | None = None
    block: str | None = None
    weight: str | None = None
    event_rate: Annotated[float, Field(gt=0, lt=1)] | None = None
    derived: Annotated[
        dict[str, Annotated[str, Field(min_length=1, max_length=5000)]], Entries
    ] = {}
    types: Annotated[dict[str, Literal["number", "category", "date", "text"]], Entries] = {}
    decimal: Mark | None = None
    percent: Literal["points", "fractions"] | None = None
    day_first: bool | None = None
    sheet: str | None = None
    header_row: Annotated[int, Field(ge=1, le=100)] | None = None
    encoding: str | None = None

    @model_validator(mode="after")
    def _says_the_sampling_once(self) -> Self:
        if self.weight and self.event_rate:
            raise ValueError("weight and event_rate both say how the rows were sampled: set one")
        return self

    @model_validator(mode="after")
    def _names_its_columns(self) -> Self:
        if self.treatment is None and (self.control is not None or self.block):
            raise ValueError("treatment is missing: name the column of what each row was given")
        if self.incumbent_acts and not self.incumbent:
            raise ValueError("incumbent is missing: name the column that incumbent_acts is about")
        return self


class LogSettings(Section):
    """`file` is a path or, in Python, a DataFrame; `dataset` is an entry of the catalog."""

    file: Any = None
    dataset: str | None = None
    key: str
    time: str
    delay_days: float = Field(default=0, ge=0, le=3650)
    exclude: Names = ()
    partial: bool = False
    quiet_days: Days | None = None
    types: dict[str, Literal["number", "category", "date"]] = {}
    decimal: Mark | None = None
    day_first: bool | None = None
    sheet: str | None = None
    header_row: Annotated[int, Field(ge=1, le=100)] | None = None
    encoding: str | None = None

    @model_validator(mode="after")
    def _has_lines(self) -> Self:
        if self.file is None and self.dataset is None:
            raise ValueError("say where its lines are, with file or dataset")
        if self.key == self.time:
            raise ValueError("key and time have to be two columns")
        return self

    @field_serializer("file")
    def _as_text(self, file: Any) -> str | None:
        return str(file) if isinstance(file, str | PathLike) else None


class Outcome(Section):
    log: str
    when: Literal["none", "any"]
    within_days: Days
    active_days: Days | None = None


class History(Section):
    logs: Annotated[dict[Word, LogSettings], Entries] = {}
    as_of: Day | None = None
    windows: Annotated[
        tuple[Days, ...],
        BeforeValidator(_as_list),
        AfterValidator(_in_order),
        Field(min_length=1, max_length=6),
    ] = (30, 90, 365)
    outcome: Outcome | None = None
    snapshots: int = Field(default=8, ge=2, le=60)

    @model_validator(mode="after")
    def _outcome_has_its_log(self) -> Self:
        if self.outcome and self.outcome.log not in self.logs:
            raise ValueError(f"outcome.log is '{self.outcome.log}', which is not under logs")
        if (
            self.outcome
            and (self.outcome.active_days or max(self.windows))
            <= self.logs[self.outcome.log].delay_days
        ):
            raise ValueError("outcome.active_days has to be longer than its log's delay_days")
        return self


class Split(Section):
    test_size: float = Field(default=0.2, gt=0, lt=1)
    seed: int = Field(default=0, ge=0, lt=2**31)
    stratify: bool = True
    test_column: str | None = None
    test_value: Labels = ()

    @model_validator(mode="after")
    def _holdout_is_whole(self) -> Self:
        if (self.test_column is None) != (not self.test_value):
            raise ValueError("test_column and test_value go together: set both or neither")
        return self


class Estimator(Section):
    """A user's own scikit-learn classifier: by its class's name or, in Python, as an object."""

    type: str
    params: dict[str, Any] = {}
    grid: Grid = {}
    estimator: Any = None

    @model_validator(mode="before")
    @classmethod
    def _takes_an_object(cls, value: Any) -> Any:
        value = {"estimator": value} if hasattr(value, "fit") else value
        if isinstance(value, dict) and value.get("estimator") is not None:
            kind = type(value["estimator"])
            return {"type": f"{kind.__module__}.{kind.__qualname__}"} | value
        return value

    @field_serializer("estimator")
    def _as_text(self, estimator: Any) -> str | None:
        return None if estimator is None else " ".join(repr(estimator).split())


class Rubric(Section):
    """Weights of the readiness rubric, in any unit."""

    probability_quality: Weight = 0
    event_rate: Weight = 0
    ranking: Weight = 0
    accuracy: Weight = 0
    speed: Weight = 0
    explainability: Weight = 0

    @model_validator(mode="after")
    def _weighs_something(self) -> Self:
        if not any(self.model_dump().values()):
            raise ValueError("at least one weight must be above 0")
        return self


class Selection(Section):
    metric: Literal["roc_auc", "average_precision", "log_loss", "brier", "profit"] = "roc_auc"
    effort: Literal["standard", "quick"] = "standard"
    candidates: Names = (
        "baseline",
        "logistic_l2",
        "logistic_l1",
        "spline_logistic",
        "tree",
        "knn",
        "svm",
        "random_forest",
        "xgboost",
        "xgboost_pruned",
        "xgboost_made",
        "blend",
    )
    prefer: Literal["simplest", "best", "rubric"] = "simplest"
    margin: float = Field(default=0.005, ge=0, lt=1)
    outer_folds: int = Field(default=5, ge=2, le=50)
    repeats: Annotated[int, Field(ge=1, le=50)] | None = None
    inner_folds: int = Field(default=3, ge=2, le=20)
    stratify: bool = True
    max_rows: int = Field(default=50_000, ge=500)
    grids: dict[str, Grid] = {}
    estimators: dict[str, Estimator] = {}
    calibration: Literal["auto", "none", "sigmoid", "monotone"] = "auto"
    explainable: bool = False
    exportable: bool = False
    max_latency_ms: Annotated[float, Field(gt=0)] | None = None
    rubric: Rubric | None = None

    @model_validator(mode="after")
    def _rubric_has_weights(self) -> Self:
        if self.prefer == "rubric" and self.rubric is None:
            raise ValueError("prefer: rubric needs weights under selection.rubric")
        return self


def _is_an_amount(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("it must be a number")
    if isinstance(value, int | float) and not 0 <= value < 1e15:
        raise ValueError("it must be a finite number, 0 or more; write costs without a minus")
    return value


Amount = Annotated[float | str, BeforeValidator(_is_an_amount)]
Most = Annotated[float, Field(gt=0), BeforeValidator(_is_an_amount)]


class ActionTerms(Section):
    """Each amount is a number, or gives each row its own: a column's name or an expression."""

    success_rate: Amount = 1.0
    action_cost: Amount = 0.0
    false_alarm_cost: Amount = 0.0
    capacity: Most | None = None

    @property
    def terms(self) -> dict[str, float | str]:
        return {name: getattr(self, name) for name in AMOUNTS[1:]}

    @property
    def is_free(self) -> bool:
        return not (self.action_cost or self.false_alarm_cost or self.capacity)

    @model_validator(mode="after")
    def _is_in_range(self) -> Self:
        if isinstance(self.success_rate, float) and not 0 < self.success_rate <= 1:
            raise ValueError("success_rate is a share above 0 and at most 1: write 40% as 0.4")
        if self.capacity is not None and self.capacity > 1 and self.capacity % 1:
            raise ValueError("capacity is a whole number of rows, or a share below 1")
        return self


class Economics(ActionTerms):
    """Without `actions`, its own amounts are those of the one action."""

    currency: str = Field(default="", max_length=12)
    event_cost: Amount | None = None
    event_value: Amount | None = None
    actions: Annotated[dict[Word, ActionTerms], Entries, Field(max_length=MOST_ACTIONS)] = {}
    budget: Most | None = None
    batch_size: Annotated[int, Field(gt=0)] | None = None
    rest_days: Annotated[int, Field(ge=0, le=36_500)] | None = None

    @property
    def stake(self) -> float | str | None:
        """What one event costs or, where it is wanted, brings in."""
        return self.event_cost if self.event_value is None else self.event_value

    @property
    def stake_name(self) -> str:
        return "event_cost" if self.event_value is None else "event_value"

    @property
    def given(self) -> bool:
        return self.stake is not None

    @property
    def every_action(self) -> list[ActionTerms]:
        return list(self.actions.values()) or [self]

    @property
    def columns(self) -> dict[str, str]:
        """The amounts that differ by row, by their settings: each one's column or expression."""
        amounts = {self.stake_name: self.stake, **self.terms}
        for name, action in self.actions.items():
            amounts |= {f"actions.{name}.{key}": term for key, term in action.terms.items()}
        return {name: value for name, value in amounts.items() if isinstance(value, str)}

    def check_batch_size(self) -> None:
        """A limit that is a count or a sum of money means nothing without it."""
        limits = {"capacity": self.capacity}
        limits |= {f"actions.{name}.capacity": each.capacity for name, each in self.actions.items()}
        counts = [f"{name} is {n:,.0f} actions" for name, n in limits.items() if n and n >= 1]
        counts += [f"budget is {self.budget:,g}"] if self.budget else []
        if counts and self.batch_size is None:
            raise InputError(
                f"economics.{counts[0]} a batch, and what that earns depends on how many rows "
                "there are to pick from. Set economics.batch_size to the rows in a usual batch."
            )

    def batch(self) -> int:
        """The rows that figures are given for: a usual batch, or a thousand."""
        self.check_batch_size()
        return self.batch_size or 1000

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if self.event_cost is not None and self.event_value is not None:
            raise ValueError("an event is either a cost or a value: set event_cost or event_value")
        own_terms = self.terms != ActionTerms().terms
        if not self.given and (own_terms or self.capacity or self.actions or self.budget):
            raise ValueError(
                "event_cost is missing: say what an event costs if nobody acts or, in "
                "event_value, what a wanted one brings in"
            )
        if self.stake == 0:
            raise ValueError(f"{self.stake_name} is 0, so nothing is at stake: set it above 0")
        if self.actions and own_terms:
            raise ValueError(
                "with actions, each has its own success_rate, action_cost and false_alarm_cost: "
                "move them there"
            )
        if len({name.casefold() for name in self.actions}) < len(self.actions):
            raise ValueError("two actions have the same name")
        if self.budget and not any(each.action_cost for each in self.every_action):
            raise ValueError("budget limits the sum of action_cost, and no action has one")
        if self.stake and not self.columns:
            terms = [
                (float(each.success_rate) * float(self.stake), float(each.action_cost))
                for each in self.every_action
            ]
            saved, cost = max(terms, key=lambda pair: pair[0] - pair[1])
            if saved <= cost:
                raise ValueError(
                    f"an action costs {cost:g} and brings at most {saved:g} (success_rate x "
                    f"{self.stake_name}), so it can never pay: check the amounts"
                )
        return self


class Compute(Section):
    workers: Annotated[int, Field(ge=1)] | None = None
    scheduler: str | None = None
    cache: bool = True
    cache_mb: float = Field(default=1000, gt=0)


class Shipping(Section):
    refit_on_all_rows: bool = False
    trust: Names = ()
    reasons: int = Field(default=3, ge=1, le=10)
    never_reasons: Names = ()


def _plural(word: str) -> str:
    if word.endswith("y") and word[-2:-1] not in "aeiou":
        return word[:-1] + "ies"
    return word + ("es" if word.endswith(("s", "x", "ch", "sh")) else "s")


class Report(Section):
    title: str | None = None
    source: str | None = Field(default=None, max_length=120)
    row: Word = "row"
    rows: Word | None = None
    event: Word = "event"
    events: Word | None = None
    action: Word = "act on"
    action_is: Literal["adverse", "favourable"] | None = None
    success: Word | None = None
    period: Literal["day", "week", "month", "quarter", "year", "campaign"] | None = None
    template: str | None = None
    costs: bool = False
    segments: Names = ()

    @property
    def many_rows(self) -> str:
        return self.rows or _plural(self.row)

    @property
    def many_events(self) -> str:
        return self.events or _plural(self.event)


def is_adverse(report: Report, economics: Economics) -> bool:
    """Whether a person would rather not be acted on, as with a decline."""
    if report.action_is:
        return report.action_is == "adverse"
    if any(verb in report.action.casefold() for verb in ADVERSE):
        return True
    # What costs money only when the row was fine is business turned away.
    has_false_alarms = any(each.false_alarm_cost for each in economics.every_action)
    turns_away = has_false_alarms and economics.event_value is None
    return turns_away and not any(verb in report.action.casefold() for verb in FAVOURABLE)


class Scoring(Section):
    control_share: float = Field(default=0, ge=0, le=0.5)
    date: Day | None = None
    name: str | None = None
    again: Literal["keep", "replace", "new"] = "keep"
    allow_empty: Names = ()
    accept_logs: Names = ()
    zone: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    decimal: Mark | None = None
    percent: Literal["points", "fractions"] | None = None
    day_first: bool | None = None


class Monitoring(Section):
    acted: bool = True
    outcomes_for: str | None = None
    by_position: bool = False
    absent: Literal["unknown", "no_event"] | None = None
    outcome_days: int = Field(default=0, ge=0, le=36_500)
    date: Day | None = None


class Parameters(Section):
    data: Data = Data()
    history: History = History()
    split: Split = Split()
    selection: Selection = Selection()
    economics: Economics = Economics()
    compute: Compute = Compute()
    shipping: Shipping = Shipping()
    report: Report = Report()
    scoring: Scoring = Scoring()
    monitoring: Monitoring = Monitoring()
    batch: str | None = None
    outcomes: str | None = None

    @classmethod
    def of(cls, parameters: Mapping[str, Any]) -> Self:
        """bakeoff's own among a Kedro project's parameters."""
        return cls(**{key: parameters[key] for key in cls.model_fields if key in parameters})


def check_parameters(raw: dict[str, Any]) -> Parameters:
    """Validate a client's merged settings, naming the first one that is wrong."""
    try:
        return _check_together(Parameters.model_validate(raw))
    except ValidationError as error:
        fault = error.errors()[0]
    # Pydantic's location ends with the type it tried; only the keys a user typed are kept.
    path, level = [], raw
    for key in fault["loc"]:
        if isinstance(level, dict) and (key in level or fault["type"] == "missing"):
            path.append(str(key))
            level = level.get(str(key), {})
    setting = ".".join(path)
    if fault["type"] == "extra_forbidden":
        hint = suggestion(setting, setting_names()) or " docs/settings.md lists them all."
        if len(path) == 1 and hint.endswith("."):
            hint += " A key of your own has to be read by a node, or by ${runtime_params:...}."
        raise InputError(f"There is no setting '{setting}'.{hint}")
    found = "" if isinstance(fault["input"], dict) else f" is {fault['input']!r}, which"
    reason = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    raise InputError(
        f"The setting '{setting}'{found} cannot be used: {reason}. "
        "Change it in the client's parameters.yml, in --params or in the call."
    )


def _check_together(parameters: Parameters) -> Parameters:
    """What one section allows depends on another."""
    economics, selection = parameters.economics, parameters.selection
    if (period := parameters.report.period) and economics.batch_size is None:
        raise InputError(
            f"report.period is '{period}', so the figures are given for a {period}. Set "
            f"economics.batch_size to the rows that are decided on in a {period}."
        )
    if parameters.data.treatment is None:
        is_free = all(each.is_free for each in economics.every_action)
        if economics.given and not economics.capacity and is_free:
            raise InputError(
                "Acting is free and unlimited, so every row would be acted on. Under economics, "
                "set action_cost, false_alarm_cost or capacity."
            )
        return parameters
    objects = [name for name, own in selection.estimators.items() if own.estimator is not None]
    for setting, is_set in {
        "history.outcome": parameters.history.outcome,
        "data.incumbent": parameters.data.incumbent,
        "selection.exportable": selection.exportable,
        "selection.rubric": selection.rubric,
        "selection.max_latency_ms": selection.max_latency_ms,
        "shipping.refit_on_all_rows": parameters.shipping.refit_on_all_rows,
        "An estimator object in selection.estimators": objects,
    }.items():
        if is_set:
            raise InputError(f"{setting} does not go with data.treatment. Leave one of them out.")
    return parameters


def setting_names() -> list[str]:
    """Every setting's dotted name, and every section's."""
    sections = Parameters().model_dump()
    return [*sections, *(f"{name}.{key}" for name, keys in sections.items() for key in keys or ())]
