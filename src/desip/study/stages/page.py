import json
from base64 import b64encode
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from desip.files import write_text


def run(inputs: list[Path], outputs: list[Path]) -> None:
    *described, figures = inputs
    about, findings, pictures = (json.loads(path.read_text(encoding="utf-8")) for path in described)
    for picture in pictures:
        picture["png"] = b64encode((figures / f"{picture['name']}.png").read_bytes()).decode()
    settings = {key: about[key] for key in ("study", "methods", "pools", "versions")}
    environment = Environment(
        loader=PackageLoader("desip.report", "."), autoescape=True, undefined=StrictUndefined
    )
    page = environment.get_template("page.html.jinja").render(
        about=about,
        pictures=pictures,
        settings=json.dumps(settings, indent=2, ensure_ascii=False),
        **findings,
    )
    write_text(outputs[0], page)
