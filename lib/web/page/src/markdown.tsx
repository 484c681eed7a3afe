// Markdown, drawn from its tokens. Its HTML stays text, and its images are only links.
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { h, type ComponentChild } from "preact";
import { highlight } from "./highlight";
import { Link } from "./parts";

function decodeEntities(text: string): string {
  return text.replace(/&#?\w+;/g, (entity) => new DOMParser().parseFromString(entity, "text/html").body.textContent || " ");
}

function row(tag: "th" | "td", cells: Tokens.TableCell[]) {
  return <tr>{cells.map((cell) => h(tag, { style: { textAlign: cell.align } }, all(cell.tokens)))}</tr>;
}

function all(tokens: Token[]): ComponentChild[] {
  return (tokens as MarkedToken[]).map(one);
}

function one(token: MarkedToken): ComponentChild {
  switch (token.type) {
    case "space":
    case "def":
      return null;
    case "br":
    case "hr":
      return h(token.type, null);
    case "strong":
    case "em":
    case "del":
    case "blockquote":
      return h(token.type, null, all(token.tokens));
    case "heading":
      return h(`h${token.depth}`, null, all(token.tokens));
    case "paragraph":
      return <p>{all(token.tokens)}</p>;
    case "list":
      return token.ordered ? <ol start={token.start || 1}>{all(token.items)}</ol> : <ul>{all(token.items)}</ul>;
    case "list_item":
      return <li>{all(token.tokens)}</li>;
    case "checkbox":
      return <input type="checkbox" checked={token.checked} disabled />;
    case "code":
      return <pre>{highlight(token.text, token.lang ?? "").map((line) => [line, "\n"])}</pre>;
    case "codespan":
      return <code>{token.text}</code>;
    case "link":
      return <Link to={token.href}>{all(token.tokens)}</Link>;
    case "image":
      return <Link to={token.href}>[image: {token.text}]</Link>;
    case "table":
      return (
        <table>
          <thead>{row("th", token.header)}</thead>
          <tbody>{token.rows.map((cells) => row("td", cells))}</tbody>
        </table>
      );
    case "text":
      return token.tokens ? all(token.tokens) : decodeEntities(token.text);
    case "html":
      return token.block ? <pre>{token.text}</pre> : token.text;
    case "escape":
      return token.text;
  }
}

export function markdown(text: string) {
  return <article class="markdown">{all(Lexer.lex(text))}</article>;
}
