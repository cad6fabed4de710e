"""The examples that end each command's --help. A test parses every one."""

EXAMPLES = {
    "ragctl": (
        "ragctl index ~/manuals",
        "ragctl ask how do I prime the pump",
        "ragctl query relief valve --path '*.pdf'",
    ),
    "ragctl build-model": (
        "ragctl build-model",
        "ragctl build-model --list",
        "ragctl build-model SmolLM2-1.7B --precision int4",
    ),
    "ragctl index": (
        "ragctl index ~/manuals --exclude 'drafts/'",
        "ragctl index ~/policies --collection hr",
        "ragctl index --quiet --max-time 3600",
    ),
    "ragctl query": (
        "ragctl query relief valve -k 10",
        "ragctl query KT-4471 --mode keyword --since 2026-01",
        "ragctl query annual leave --collection hr --collection legal --json",
    ),
    "ragctl ask": (
        "ragctl ask how do I prime the pump --open",
        'ragctl ask "What is the hotel limit?" --collection hr --since 2026',
        'cat report.pdf | ragctl ask --from - "Who signed the report?"',
    ),
    "ragctl chat": (
        "ragctl chat",
        "ragctl chat --collection hr --collection legal",
        "ragctl chat --json < questions.txt",
    ),
    "ragctl summarize": (
        "ragctl summarize minutes.docx",
        "ragctl summarize reports/ --words 250",
        "cat report.pdf | ragctl summarize -",
    ),
    "ragctl extract": (
        "ragctl extract invoices/ --field 'total:number=What is the total?'",
        "ragctl extract --fields fields.txt --path '*.pdf' --format csv",
        "ragctl extract contracts/ --fields fields.txt --max-time 3600 --json",
    ),
    "ragctl files": (
        "ragctl files",
        "ragctl files --path '*.pdf' --since 2026",
        "ragctl files --collection hr --json",
    ),
    "ragctl collections": ("ragctl collections", "ragctl collections --json"),
    "ragctl status": (
        "ragctl status",
        "ragctl status ~/manuals/pump.pdf",
        "ragctl status --collection hr --json",
    ),
    "ragctl publish": (
        "ragctl publish postgresql://writer@db.example.com/manuals",
        "ragctl publish postgresql:///hr --collection hr --quiet",
    ),
    "ragctl doctor": (
        "ragctl doctor",
        "ragctl doctor --provider cuda",
        "ragctl doctor --collection hr --json",
    ),
    "ragctl serve": ("ragctl serve", "ragctl serve --http 8080", "ragctl serve --mcp --collection hr"),
    "ragctl bundle": ("ragctl bundle create site.zip", "ragctl bundle install site.zip"),
    "ragctl bundle create": (
        "ragctl bundle create site.zip",
        "ragctl bundle create models.zip --no-index",
        "ragctl bundle create hr.zip --collection hr --no-models",
    ),
    "ragctl bundle verify": ("ragctl bundle verify site.zip", "ragctl bundle verify site.zip --json"),
    "ragctl bundle install": (
        "ragctl bundle install site.zip",
        "ragctl bundle install hr.zip --collection hr --replace-index",
    ),
    "ragctl bench": ("ragctl bench generate", "ragctl bench qa questions.jsonl"),
    "ragctl bench fields": (
        "ragctl bench fields docs/sets/invoices",
        "ragctl bench fields nda/ --answers cells.jsonl",
    ),
    "ragctl bench retrieval": (
        "ragctl bench retrieval scifact/",
        "ragctl bench retrieval scifact/ --qrels train --limit 100",
    ),
    "ragctl bench qa": (
        "ragctl bench qa questions.jsonl",
        "ragctl bench qa dev-v2.0.json --limit 200 --effort quick",
    ),
    "ragctl bench calibrate": (
        "ragctl bench calibrate manuals/ policies/",
        "ragctl bench calibrate manuals/ policies/ --limit 300 --save",
    ),
    "ragctl bench generate": ("ragctl bench generate", "ragctl bench generate --model SmolLM2-1.7B --full"),
    "ragctl bench embed": ("ragctl bench embed", "ragctl bench embed --data scifact/ --documents 512"),
    "ragctl bench latency": (
        "ragctl bench latency questions.jsonl",
        "ragctl bench latency questions.jsonl --limit 10",
    ),
    "ragctl bench load": (
        "ragctl bench load questions.jsonl",
        "ragctl bench load questions.jsonl --requests 64",
    ),
}
