"""Python's values as the text that a file would hold."""

from __future__ import annotations

import datetime
from typing import Any

import numpy as np
import pandas as pd


class Cells:
    """Writes the values of one call, whose date-times must all be in one zone."""

    def __init__(self) -> None:
        self._zone: tuple[str, str] | None = None  # its name, and where it was seen

    def text(self, value: Any, where: str) -> str | None:
        if isinstance(value, str):
            return value
        if isinstance(value, bytes):
            return value.decode()
        if not pd.api.types.is_scalar(value) and not isinstance(value, tuple):
            return str(value)
        if pd.isna(value):
            return None
        if isinstance(value, (datetime.datetime, np.datetime64)):
            return self._moment(pd.Timestamp(value), where)
        if isinstance(value, (float, np.floating)) and float(value).is_integer():
            return str(int(value))
        return str(value)

    def _moment(self, moment: pd.Timestamp, where: str) -> str:
        """As the clock shows it, so that a change to summer time leaves the days whole."""
        clock: datetime.datetime = moment.tz_localize(None)
        if clock.time() == datetime.time():
            return clock.date().isoformat()
        if moment.tzinfo is not None:
            self._zone = self._zone or (str(moment.tzinfo), where)
            if self._zone[0] != str(moment.tzinfo):
                raise ValueError(
                    f"{self._zone[1]} is in the time zone {self._zone[0]}, and {where} in "
                    f"{moment.tzinfo}. Bring them to the study's zone with tz_convert."
                )
        return clock.isoformat()
