"""Renders pages that escape everything, run no script and load nothing."""

import secrets

import jinja2
from starlette.responses import HTMLResponse

from davenport.untrusted.invisible import strip_invisible


class Pages:
    """Templates come from the `templates` folder of these packages, and may extend layout.html."""

    def __init__(self, *packages: str) -> None:
        loaders = [jinja2.PackageLoader(name) for name in (*packages, "davenport.confirm")]
        self._templates = jinja2.Environment(
            loader=jinja2.ChoiceLoader(loaders),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._templates.filters["visible"] = strip_invisible

    def render(
        self, template: str, *, status: int = 200, form_action: str = "'self'", **values: object
    ) -> HTMLResponse:
        nonce = secrets.token_urlsafe(12)
        policy = (
            f"default-src 'none'; style-src 'nonce-{nonce}'; img-src data:; "
            f"form-action {form_action}; frame-ancestors 'none'; base-uri 'none'"
        )
        return HTMLResponse(
            self._templates.get_template(template).render(nonce=nonce, **values),
            status,
            headers={
                "Content-Security-Policy": policy,
                "Cache-Control": "no-store",
                # Not no-referrer, under which a browser posts forms with `Origin: null`.
                "Referrer-Policy": "same-origin",
                "X-Content-Type-Options": "nosniff",
            },
        )

    def notice(self, title: str, text: str, *, status: int = 200) -> HTMLResponse:
        return self.render("notice.html", status=status, title=title, text=text)
