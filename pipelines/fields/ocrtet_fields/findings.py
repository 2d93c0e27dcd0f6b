"""The fields that have been found so far, and the checks that decide which of them are verified."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from ocrtet_client.fields import Check, Checkbox, FieldWarning, Pair, Value
from ocrtet_fields.layout import Span


@dataclass(slots=True)
class Findings:
    fields: dict[str, Value] = field(default_factory=dict)
    items: list[dict[str, Value]] = field(default_factory=list)
    pairs: list[Pair] = field(default_factory=list)
    checkboxes: list[Checkbox] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    warnings: list[FieldWarning] = field(default_factory=list)
    suspects: list[Span] = field(default_factory=list)
    """The figures of the sums that do not hold, which are worth reading again."""
    proven: set[str] = field(default_factory=set)
    doubted: set[str] = field(default_factory=set)
    confirmed: set[str] = field(default_factory=set)
    contradicted: set[str] = field(default_factory=set)
    """Each of these four outweighs those before it. The last two are by a QR code or by XML."""
    has_labelled_total: bool = False

    def add_check(
        self, name: str, holds: bool, fields: Iterable[str], proves: Iterable[str] | None = None
    ) -> None:
        """If it holds, it proves all its fields, or else those in `proves`."""
        self.checks.append(Check(name=name, holds=holds, fields=list(fields)))
        if holds:
            self.proven.update(self.checks[-1].fields if proves is None else proves)

    def forget(self, name: str) -> None:
        """Drop what was known of a field whose value has been replaced."""
        self.checks = [check for check in self.checks if name not in check.fields]
        for names in (self.proven, self.doubted, self.confirmed, self.contradicted):
            names.discard(name)

    def warn(
        self, code: str, detail: str, name: str | None = None, page: int | None = None
    ) -> None:
        page = self.fields[name].page if name in self.fields else page
        self.warnings.append(FieldWarning(code=code, detail=detail, field=name, page=page))

    def settle(self) -> None:
        """Set `verified`, and warn of each field that can be read in two ways."""
        items = {f"items.{n}.{k}": x for n, item in enumerate(self.items) for k, x in item.items()}
        verified = (self.proven - self.doubted | self.confirmed) - self.contradicted
        for name, value in (self.fields | items).items():
            value.verified = name in verified and not value.alternatives
            value.confidence = max(value.confidence, 0.99) if value.verified else value.confidence
            if value.alternatives:
                value.confidence = min(value.confidence, 0.5)
                self.warn(
                    "ambiguous_value",
                    f"The print of {name} can be read in several ways, and nothing in the document "
                    "settles it. Choose between its value and its alternatives.",
                    name,
                )
