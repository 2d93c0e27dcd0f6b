"""`--help`, grouped by subject."""

from __future__ import annotations

import fnmatch

import click

# Headings and flags appear in this order. A flag goes under the first pattern that matches it.
_SUBJECTS = {
    "Common": "url format out schema force pages host port api-key model weights-dir "
    "repository load schemas help",
    "Reading": "quality min-confidence characters dictionary orientation mode dpi password "
    "pipeline text-layer on-error draw jobs",
    "Searchable PDF": "pdfa break-signature upright jpeg-quality",
    "Detection": "detect-* box-threshold unclip-ratio",
    "Access": "api-key-file no-key allowed-host tls-* cors-origin fetch-host image-folder",
    "Jobs": "source target watch idempotency-key data-dir no-jobs jobs-* webhook*",
    "Hardware": "runtime precision devices instances-per-device torch-on-cpu",
    "Limits": "max-* *-timeout",
    "Triton": "triton* no-gateway",
    "Other": "*",
}


class GroupedHelp(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        rows = {
            max(flag.opts, key=len).removeprefix("--"): row
            for flag in self.get_params(ctx)
            if (row := flag.get_help_record(ctx))
        }
        for subject, patterns in _SUBJECTS.items():
            names = (name for pattern in patterns.split() for name in fnmatch.filter(rows, pattern))
            if section := [rows.pop(name) for name in names]:
                with formatter.section(subject):
                    formatter.write_dl(section)
