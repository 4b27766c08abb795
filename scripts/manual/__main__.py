from . import DOCS, PARTS, fresh

for page in PARTS:
    (DOCS / page).write_text(fresh(page), "utf-8")
