import { isMap, isScalar, isSeq, LineCounter, type Node, parseDocument, visit } from 'yaml';
import { MAX_NESTING, MAX_SCHEMA_BYTES } from './limits.js';
import type { Path, Position, Problem } from './problem.js';

/** A YAML or JSON text, read so that any part of it can be traced back to its line. */
export interface Document {
  value: unknown;
  problems: (Problem & Position)[];
  locate(path: Path): Position;
}

const SYNTAX_FIXES: Record<string, string> = {
  DUPLICATE_KEY: 'Rename or remove one of the two.',
  TAB_AS_INDENT: 'Indent with spaces.',
  MULTIPLE_DOCS: 'Keep one document in each file.',
};
const SYNTAX_FIX =
  'Check the indentation and brackets, and quote any text that holds : # ! , or ".';
/** Comes with text that is copied from web pages, and YAML takes it for a letter. */
const NO_BREAK_SPACE = '\u00a0';
const SPACE_FIX = 'This line holds a no-break space (U+00A0). Replace it with an ordinary one.';

export function readDocument(text: string): Document {
  if (Buffer.byteLength(text) > MAX_SCHEMA_BYTES) {
    return unreadable(`The file is larger than ${MAX_SCHEMA_BYTES} bytes.`, 'Split it up.');
  }
  const lineCounter = new LineCounter();
  // The parser's own search for repeated keys is quadratic, so that is done below.
  const options = { lineCounter, prettyErrors: false, uniqueKeys: false, merge: true };
  // YAML allows a lone CR as a line end, and the parser does not.
  const source = text.replace(/\r(?!\n)/g, '\n');
  const parsed = parseDocument(source, options);
  const positionOf = (offset: number): Position => {
    const { line, col } = lineCounter.linePos(offset);
    return { line: Math.max(line, 1), column: col };
  };
  const problems: Document['problems'] = [];
  const report = (offset: number, message: string, code = ''): void => {
    const position = positionOf(offset);
    const line = source.slice(
      ...lineCounter.lineStarts.slice(position.line - 1, position.line + 1),
    );
    const fix = line.includes(NO_BREAK_SPACE) ? SPACE_FIX : (SYNTAX_FIXES[code] ?? SYNTAX_FIX);
    problems.push({ code: 'syntax', message, fix, path: [], ...position });
  };

  // A warning means that text was dropped, as when an unquoted `!paid` is taken for a tag.
  for (const { pos, message, code } of [...parsed.errors, ...parsed.warnings]) {
    report(pos[0], `${message}.`, code);
  }
  visit(parsed, {
    Node(_key, node, ancestors) {
      const offset = node.range?.[0] ?? 0;
      if (ancestors.length > 2 * MAX_NESTING) {
        report(offset, `This is nested more than ${MAX_NESTING} levels deep.`);
        return visit.BREAK;
      }
      if (node.tag === '!') report(offset, 'YAML drops a leading "!" from unquoted text.');
      if (
        isScalar(node) &&
        node.type === 'PLAIN' &&
        /^(?:[\w-]*:)?\u00a0/.test(node.source ?? '')
      ) {
        report(offset, 'A key or an indentation is not followed by a space.');
      }
      for (const key of repeatedKeys(node)) {
        report(key.range?.[0] ?? 0, `The key "${String(key)}" is given twice.`, 'DUPLICATE_KEY');
      }
      return undefined;
    },
  });

  const locate = (path: Path): Position => positionOf(offsetOf(parsed.contents, path));
  if (problems.length > 0) return { value: undefined, problems, locate };
  try {
    // The round trip refuses an alias that contains itself, and parts the copies of the others.
    return { value: JSON.parse(JSON.stringify(parsed.toJS())), problems, locate };
  } catch (error) {
    return unreadable(`The aliases cannot be expanded: ${String(error)}`, 'Write the values out.');
  }
}

function unreadable(message: string, fix: string): Document {
  const top = { line: 1, column: 1 };
  const problems = [{ code: 'syntax', message, fix, path: [], ...top }];
  return { value: undefined, problems, locate: () => top };
}

function repeatedKeys(node: Node): Node[] {
  if (!isMap(node)) return [];
  const seen = new Set<string>();
  const keys = node.items.map(({ key }) => key).filter((key) => isScalar(key));
  return keys.filter((key) => seen.size === seen.add(String(key.value)).size);
}

/** Follows a path as far as it exists. In a list, a string selects the item with that value. */
function offsetOf(root: Node | null, path: Path): number {
  let node: unknown = root;
  let offset = root?.range?.[0] ?? 0;
  for (const step of path) {
    const names = (item: unknown): boolean => isScalar(item) && String(item.value) === String(step);
    let marker: unknown;
    if (isMap(node)) {
      const pair = node.items.find(({ key }) => names(key));
      [marker, node] = [pair?.key, pair?.value];
    } else if (isSeq(node)) {
      marker = node = typeof step === 'number' ? node.items[step] : node.items.find(names);
    }
    offset = (marker as Node | undefined)?.range?.[0] ?? offset;
  }
  return offset;
}
