"""Man pages as roff source."""

import pytest

from tests.extract.outlines import sketch

MAN = r"""'\" t
.\" A comment
.ie \n(.g .ds Aq \(aq
.el .ds Aq ?
.if t \{\
.ds Aq !
.\}
.de Vb
.nf
..
.TH PUMP 8
.SH "OPTIONS"
.TP
.BR \-m ", " \-\-mode =\fImode\fP
.TQ
.B \-M
The pump\*(Aqs caf\('e mode \(em one of:  \" another
.RS
.IP slow 4
Half.
.RE
.PP
\fB\-\-dry\fR
.RS 4
Move nothing\&.
.RE
.SS Priming
.IP 1. 4
Open it.
.IP 2.
Start it.
.PP
.Vb
if dry
  pump \e
.fi
.TS
tab(:);
l l.
Model:Head
_
P1:12
P2:T{
30
T}
.TE
"""
MDOC = r"""\
.\" Generated
.Dd May 1, 2024
.Dt PUMP 8
.Os
.Sh NAME
.Nm pump
.Nd move water
.Sh DESCRIPTION
.Nm
.Op Fl q | v
.Bl -tag -width Ds
.It Fl L Xo
.Sm off
.Oo Ar host : Oc Ar port
.Sm on
.Xc
See
.Xr tank 5 ,
.Pq Dq wet .
.Bl -enum
.It
Open.
.It
Start.
.El
.El
.Dl pump -q
.Bl -column "Model" "Head"
.It Sy Model Ta Sy Head
.It P1 Ta 12
.El
"""


@pytest.mark.parametrize("name", ["pump.8", "pump", "pump.3pm"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_man_macros(read, name, line_end):
    blocks = read(name, MAN.replace("\n", line_end))
    assert sketch(blocks) == [
        "heading1 PUMP(8)",
        "heading2 OPTIONS",
        "term -m, --mode=mode\n-M",
        "  prose The pump's café mode — one of:",
        "  term slow",
        "    prose Half.",
        "term --dry",
        "  prose Move nothing.",
        "heading3 Priming",
        "list 1. Open it.\n2. Start it.",
        "code if dry\n  pump \\",
        "row Model: P1; Head: 12",
        "row Model: P2; Head: 30",
    ]
    assert [block.lines for block in blocks[2:4]] == [(14, 16), (17, 17)]


def test_mdoc_macros(read):
    assert sketch(read("pump.8", MDOC)) == [
        "heading1 PUMP(8)",
        "heading2 NAME",
        "prose pump\n— move water",
        "heading2 DESCRIPTION",
        "prose pump\n[-q | -v]",
        "term -L [host:]port",
        "  prose See\ntank(5),\n(“wet”).",
        "  list 1. Open.\n2. Start.",
        "code pump -q",
        "row Model: P1; Head: 12",
    ]


def test_a_rotated_log_is_no_man_page(read):
    assert sketch(read("app.log.1", "started\n.TH is a macro\n")) == ["prose started\n.TH is a macro"]


def test_a_macro_that_calls_itself_ends(texts):
    assert texts("a.1", ".TH A 1\n.de X\n.X\n.X\n..\n.X\nWords.\n") == ["A(1)", "Words."]


@pytest.mark.parametrize("last", ["", "30\n", "30:T{\n"])
def test_a_table_that_ends_inside_a_cell_ends(texts, last):
    page = f".TH PUMP 8\n.SH MODELS\n.TS\ntab(:);\nl l.\nModel:Head\nP1:12\nP2:T{{\n{last}"
    assert "Model: P1; Head: 12" in texts("pump.8", page)
