"""The product's own nodes, chained on a DataFrame. Simulations and tests both run through it."""

from functools import cached_property

from bakeoff.parameters import check_parameters
from bakeoff.pipelines.business_threshold.nodes import set_policy
from bakeoff.pipelines.data_engineering import nodes as engineering
from bakeoff.pipelines.evaluation import nodes as evaluation
from bakeoff.pipelines.model_selection import nodes as selection
from bakeoff.pipelines.reporting import nodes as reporting


class Run:
    """Each stage runs when one of its results is first asked for."""

    def __init__(self, table, *, store=None, cache=None, **settings):
        self.settings = check_parameters({"compute": {"workers": 1}} | settings)
        self.store, self.cache = store, cache
        p = self.settings
        typed = engineering.type_columns(table, p.data)
        rows, self.test, self.findings = engineering.seal_test_rows(
            typed, p.data, p.split, p.economics, p.report
        )
        self.audit = engineering.audit_table(rows)
        self.development = engineering.build_features(rows, self.audit, p.economics)

    @cached_property
    def plan(self):
        return selection.plan_folds(self.development, self.settings.selection, self.settings.split)

    @cached_property
    def entries(self):
        p = self.settings
        return selection.cross_validate(
            self.development, self.plan, p.selection, p.compute, self.cache
        )

    @cached_property
    def ranked(self):
        p = self.settings
        return selection.rank_candidates(
            self.entries, self.development, self.plan, p.selection, p.economics
        )

    @property
    def board(self):
        return self.ranked[1].set_index("candidate")

    @cached_property
    def shortlist(self):
        p = self.settings
        return selection.choose_champion(
            self.entries,
            *self.ranked,
            self.development,
            self.plan,
            p.selection,
            p.compute,
            self.cache,
        )

    @cached_property
    def decision(self):
        return set_policy(self.shortlist, self.development, self.settings.economics)

    @cached_property
    def tested(self):
        p = self.settings
        frozen = self.shortlist, self.decision, self.development
        return evaluation.open_test_rows(
            self.test, *frozen, p.split, p.shipping, p.compute, self.store, self.cache
        )

    @cached_property
    def release(self):
        known = self.development, self.findings, self.ranked[1], self.settings.model_dump()
        return evaluation.ship_model(
            self.shortlist, self.decision, self.tested[0], *known, self.store
        )

    @cached_property
    def summary(self):
        shortlist, board, results, p = self.shortlist, self.ranked[1], self.tested[0], self.settings
        checks = evaluation.check_method(shortlist, board, results, self.findings, self.development)
        chosen = shortlist, board, self.plan, self.decision, results
        return reporting.summarise(
            *chosen, *checks, self.release, self.findings, self.audit, p.selection, p.report
        )

    @cached_property
    def tables(self):
        results = self.tested[0]
        explanations = evaluation.explain_finalists(
            self.shortlist, results, self.development, self.plan
        )
        return reporting.gather_tables(
            self.audit, self.ranked[1], self.ranked[0], self.decision, results, explanations
        )

    def risk(self, table):
        """The champion's risks for new rows."""
        layout = self.development.layout
        return self.shortlist.winner.fitted.risk(layout.matrix(layout.schema.read(table).values))
