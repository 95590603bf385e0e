"""The script that draws charts in a browser with no network."""

from contextlib import suppress
from functools import cache
from importlib.metadata import version

from platformdirs import user_cache_path

from railcast.errors import InputError
from railcast.files import write_text


@cache
def vega_script() -> str:
    """Vega, Vega-Lite and `vegaEmbed` as one script. Bundling takes two seconds, so the user's cache keeps a copy."""
    kept = user_cache_path("railcast") / f"vega-{version('vl-convert-python')}.js"
    with suppress(OSError):
        return kept.read_text(encoding="utf-8")
    import vl_convert

    script = vl_convert.javascript_bundle().replace("</script", "<\\/script")  # type: ignore[call-arg]
    with suppress(InputError):  # A read-only home costs only the two seconds.
        write_text(kept, script)
    return script
