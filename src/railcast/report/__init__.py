"""Pages and charts, in English and Chinese."""

from railcast.report.content import Chart, Demo, Figure, Report, Section, View

__all__ = ["Chart", "Demo", "Figure", "Report", "Section", "View"]
