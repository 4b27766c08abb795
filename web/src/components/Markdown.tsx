// Renders Markdown as elements, never as HTML. Links, images and other syntax that could hide text are shown as
// written.
import MarkdownIt, { type Token } from "markdown-it";
import { type ComponentChildren, h } from "preact";
import { useMemo } from "preact/hooks";
import { inert } from "../format";
import { Link, PAGE, Plain } from "./Text";

const parser = new MarkdownIt({ html: false, breaks: true });
parser.disable(["link", "image", "reference", "autolink", "entity"]);
// Only ASCII addresses with no user name become links, so that a link leads where it appears to.
const ADDRESS = /(https?:\/\/[a-z0-9.-]{1,253}(?::\d{1,5})?(?![\w:.-]{0,300}@)(?:\/[\w./?=&%#~+-]*[\w/])?)/;

const linked = (text: string) =>
  text.split(ADDRESS).map((part, index) => (index % 2 ? <Link to={part}>{part}</Link> : part));

function leaf(token: Token): ComponentChildren {
  switch (token.type) {
    case "inline":
      return elements(token.children ?? []);
    case "code_inline":
      return <code>{token.content}</code>;
    case "fence":
    case "code_block":
      return (
        <div class="code">
          {token.info && <small>{token.info}</small>}
          <pre>{token.content}</pre>
        </div>
      );
    case "softbreak":
    case "hardbreak":
      return <br />;
    case "hr":
      return <hr />;
    default:
      return linked(token.content);
  }
}

function branch(token: Token, children: ComponentChildren[]): ComponentChildren {
  if (token.hidden) return children;
  // An agent's headings are no part of the page's outline.
  if (token.type === "heading_open") return <p class={`heading ${token.tag}`}>{children}</p>;
  if (token.tag === "ol") return <ol start={Number(token.attrGet("start") ?? 1)}>{children}</ol>;
  return h(token.tag, null, children);
}

function elements(tokens: Token[]): ComponentChildren[] {
  const open: [Token, ComponentChildren[]][] = [];
  let siblings: ComponentChildren[] = [];
  for (const token of tokens) {
    if (token.nesting > 0) {
      open.push([token, siblings]);
      siblings = [];
    } else if (token.nesting < 0) {
      const [opener, outer] = open.pop()!;
      outer.push(branch(opener, siblings));
      siblings = outer;
    } else {
      siblings.push(leaf(token));
    }
  }
  return siblings;
}

const letters = (text: string) => text.replace(/\P{L}/gu, "").length;
const flattened = (tokens: Token[]): Token[] => tokens.flatMap((t) => (t.children ? flattened(t.children) : [t]));

/** Returns null if rendering would drop text, such as a table's extra cells, or would be too large or deep. */
function rendered(text: string): ComponentChildren[] | null {
  const tokens = parser.parse(text, {});
  const all = flattened(tokens);
  const isWhole = letters(all.map((token) => token.info + token.content).join("")) >= letters(text);
  return isWhole && all.length < PAGE && all.every((token) => token.level < 30) ? elements(tokens) : null;
}

export function Markdown({ text }: { text: string }) {
  const shown = useMemo(() => (text.length > PAGE ? null : rendered(inert(text))), [text]);
  return shown ? <div class="prose">{shown}</div> : <Plain text={text} />;
}
