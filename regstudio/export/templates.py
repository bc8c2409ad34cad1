"""Fills the templates in the resources. Whatever goes into HTML is escaped."""

from regstudio.project.examples import RESOURCES


def filled(template: str, **values: object) -> str:
    """Render the template of this name from the resources, with these values."""
    from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

    environment = Environment(
        loader=FileSystemLoader(RESOURCES / "templates"),
        autoescape=select_autoescape(["html.jinja"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["repr"] = repr
    return environment.get_template(template).render(values)
