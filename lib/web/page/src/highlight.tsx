// Syntax colours. Prism only finds the tokens; its HTML is never used.
import type { ComponentChild } from "preact";
import Prism from "prismjs";
import "prismjs/components/prism-bash";
import "prismjs/components/prism-c";
import "prismjs/components/prism-cpp";
import "prismjs/components/prism-go";
import "prismjs/components/prism-java";
import "prismjs/components/prism-json";
import "prismjs/components/prism-jsx";
import "prismjs/components/prism-makefile";
import "prismjs/components/prism-markdown";
import "prismjs/components/prism-python";
import "prismjs/components/prism-ruby";
import "prismjs/components/prism-rust";
import "prismjs/components/prism-sql";
import "prismjs/components/prism-toml";
import "prismjs/components/prism-typescript";
import "prismjs/components/prism-tsx";
import "prismjs/components/prism-yaml";

Prism.manual = true;

const MAX_CHARS = 20_000; // some of the grammars take quadratic time

const ALIASES: Record<string, string> = { h: "c", cc: "cpp", hpp: "cpp", rs: "rust", mjs: "js", cjs: "js", zsh: "bash", mk: "makefile", vue: "html" };

/** Colours code, given a file's path or a language's name, and returns the pieces of each line. */
export function highlight(code: string, name: string): ComponentChild[][] {
  const kind = name.toLowerCase().split(/[./]/).at(-1)!;
  const grammar = Prism.languages[ALIASES[kind] ?? kind];
  const lines: ComponentChild[][] = [[]];
  function add(token: Prism.TokenStream, type?: string) {
    if (Array.isArray(token)) return token.forEach((part) => add(part, type));
    if (typeof token !== "string") return add(token.content, token.type);
    token.split("\n").forEach((text, i) => {
      if (i > 0) lines.push([]);
      if (text) lines.at(-1)!.push(type && type !== "punctuation" ? <span data-token={type}>{text}</span> : text);
    });
  }
  add(typeof grammar === "object" && code.length <= MAX_CHARS ? Prism.tokenize(code, grammar) : code);
  return lines;
}
