"""The names under which a saved model refers to desip's code, wherever that code lives.

A tag and its class's attribute names are part of the format. To change either takes a new format
number, a migration, and a new file in tests/stored.
"""

from desip.pools.registry import POOLS
from desip.selection.registry import METHODS, ORDERINGS

_ADAPTIVE = "desip.selection.adaptive.parts"

TAGS: dict[str, str] = {
    "model": "desip.model.model:Model",
    "reading": "desip.data.reading.again:Reading",
    "style": "desip.data.reading.style:Style",
    "ensemble": "desip.ensemble:Ensemble",
    "frame encoder": "desip.data.frames:FrameEncoder",
    "columns": "desip.data.columns:Columns",
    "encoder": "desip.data.encoding:Encoder",
    "members": "desip.pools.members:Members",
    "member": "desip.pools.members:Member",
    "member columns": "desip.data.members.columns:MemberColumns",
    "as array": "desip.pools.adapter:AsArray",
    "tree": "desip.pools.trees:PlainTree",
    "fixed": "desip.selection.evidence:Fixed",
    "tilted": "desip.selection.evidence:Tilted",
    "within": "desip.selection.evidence:Within",
    "choice": "desip.selection.evidence:Choice",
    "sampling": "desip.core.folds:Sampling",
    "rows": "desip.selection.evidence:Rows",
    "neighbours": "desip.selection.neighbours.index:Neighbours",
    "blend": f"{_ADAPTIVE}.blend:Blend",
    "amounts": f"{_ADAPTIVE}.scales:Amounts",
    "odds": f"{_ADAPTIVE}.scales:Odds",
    "leash": f"{_ADAPTIVE}.weights:Leash",
    "regions": f"{_ADAPTIVE}.weights:Regions",
    "space": f"{_ADAPTIVE}.places:Space",
    "correction": f"{_ADAPTIVE}.curves:Correction",
    "linear": f"{_ADAPTIVE}.curves:Linear",
    "lines": f"{_ADAPTIVE}.curves:Lines",
    "ramps": f"{_ADAPTIVE}.curves:Ramps",
    "bumps": f"{_ADAPTIVE}.curves:Bumps",
    "boosted": f"{_ADAPTIVE}.boosted:Boosted",
    "binning": "desip.core.trees.binning:Binning",
    "sum of trees": "desip.core.trees.sums:Trees",
    "format 2 blend": "desip.model.format2_blend:Blend",
    "format 2 local": "desip.model.format2_blend:Local",
    "format 2 lines": "desip.model.format2_blend:LinesAndTrend",
}
for task in METHODS:
    TAGS |= {tag: path for pool in POOLS[task].values() for tag, path in pool.tags.items()}
    TAGS |= {one.tag: str(one.selector) for one in METHODS[task].values() if one.tag}
    TAGS |= {f"{task} ordering {name}": path for name, path in ORDERINGS[task].items()}
