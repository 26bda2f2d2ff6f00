// Markdown from a stranger. It becomes elements and never HTML. Its links and images are shown as text, so it can
// neither load anything nor lead anywhere.
import { Lexer, type MarkedToken, type Token } from "marked";
import { type ComponentChild, h, type JSX } from "preact";
import { useMemo } from "preact/hooks";

/** Longer text is shown as it is, since a crafted one can take the lexer quadratic time. */
const MARKDOWN_CHARACTERS_MAX = 16_000;

/** The lexer pads each row of a table to the header's width, so a short text could ask for millions of cells. */
const CELLS_MAX = 5000;

function mostCells(text: string): number {
  const cellsOf = (lines: string[]): number => lines.length * Math.max(...lines.map((line) => line.split("|").length));
  return text.split(/\n[ \t]*\n/).reduce((sum, block) => sum + cellsOf(block.split("\n")), 0);
}

function all(tokens: Token[] = []): ComponentChild[] {
  return tokens.map((token) => one(token as MarkedToken));
}

function one(token: MarkedToken): ComponentChild {
  switch (token.type) {
    case "space":
    case "def":
      return null;
    case "text":
      return token.tokens ? all(token.tokens) : token.text;
    case "escape":
      return token.text;
    case "heading":
      return h("p", { class: `heading depth-${token.depth}` }, all(token.tokens));
    case "paragraph":
      return h("p", null, all(token.tokens));
    case "strong":
    case "em":
    case "del":
    case "blockquote":
      return h(token.type, null, all(token.tokens));
    case "br":
    case "hr":
      return h(token.type, null);
    case "codespan":
      return h("code", null, token.text);
    case "code":
      return h("pre", null, token.text);
    case "link":
    case "image":
      return token.text === token.href ? token.href : [all(token.tokens), ` (${token.href})`];
    case "list": {
      const items = token.items.map((item) => h("li", null, all(item.tokens)));
      return token.ordered ? h("ol", { start: token.start || undefined }, items) : h("ul", null, items);
    }
    case "table": {
      const head = token.header.map((cell) => h("th", null, all(cell.tokens)));
      const rows = token.rows.map((row) => h("tr", null, ...row.map((cell) => h("td", null, all(cell.tokens)))));
      return h("table", null, h("thead", null, h("tr", null, head)), h("tbody", null, rows));
    }
    default:
      return token.raw;
  }
}

function draw(written: string): ComponentChild {
  const text = written.replace(/\r\n?/g, "\n");

  try {
    if (text.length <= MARKDOWN_CHARACTERS_MAX && mostCells(text) <= CELLS_MAX)
      return all(Lexer.lex(text, { gfm: true, breaks: true }));
  } catch {
    // It is nested deeper than the stack.
  }
  return <pre>{text}</pre>;
}

export function Markdown({ text }: { text: string }): JSX.Element {
  return <div class="prose">{useMemo(() => draw(text), [text])}</div>;
}
