/** Control characters, and those that reverse the direction of text. */
const UNSAFE = /(?!\n)[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

const LONGEST_DATA = 100;

/** What every command is given. */
export interface Context {
  dir: string;
  json: boolean;
}

/** Prints the result as JSON if that was asked for, and otherwise as lines for people. */
export function show({ json }: Context, result: unknown, lines: () => string | string[]): void {
  print(json ? JSON.stringify(result, null, 2) : lines());
}

export function print(lines: string | string[]): void {
  process.stdout.write(`${harmless([lines].flat().join('\n'))}\n`);
}

/** For what is not the command's result. */
export function remark(lines: string | string[]): void {
  process.stderr.write(`${harmless([lines].flat().join('\n'))}\n`);
}

/** Partners' text must not drive the terminal. The escapes keep JSON valid. */
function harmless(text: string): string {
  return text.replace(
    UNSAFE,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** Keeps a partner's text from posing as further lines of output. */
export function oneLine(text: string): string {
  return text.replaceAll('\n', '\\n');
}

export function table(rows: string[][]): string[] {
  const widths: number[] = [];
  for (const row of rows) {
    row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, cell.length)));
  }
  return rows.map((row) =>
    row
      .map((cell, column) =>
        oneLine(cell).padEnd(column < row.length - 1 ? (widths[column] ?? 0) : 0),
      )
      .join('  ')
      .trimEnd(),
  );
}

export function section(title: string, lines: string[]): string[] {
  return lines.length === 0 ? [] : ['', title, ...lines.map((line) => `  ${line}`)];
}

export function list(names: string[]): string {
  return names.length === 0 ? '-' : names.join(', ');
}

export function brief(data: object): string {
  const json = JSON.stringify(data);
  return json.length > LONGEST_DATA ? `${json.slice(0, LONGEST_DATA)}…` : json;
}
