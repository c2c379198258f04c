import { writeFileSync } from 'node:fs';
import { extname } from 'node:path';
import { messageOf, TuttiError } from '../../api/errors.js';
import { drawPartition } from '../../drawing/from-partition.js';
import { drawSchema } from '../../drawing/from-schema.js';
import { renderMermaid } from '../../drawing/mermaid.js';
import type { Drawing } from '../../drawing/model.js';
import { renderSvg } from '../../drawing/svg/render.js';
import type { Compiled } from '../../partition/compile.js';
import { quoted, suggest } from '../../schema/problem.js';
import { compileFile } from '../compile-file.js';
import { type Context, show } from '../terminal.js';

const RENDERERS = { svg: renderSvg, mermaid: renderMermaid };
type Format = keyof typeof RENDERERS;

const MERMAID_EXTENSIONS = ['.mmd', '.mermaid'];

export function graph(
  context: Context,
  file: string,
  options: { role?: string; format?: Format; out?: string },
): void {
  const { role, out, format = formatOf(out) } = options;
  const compiled = compileFile(file);
  const text = RENDERERS[format](
    role === undefined ? drawSchema(compiled) : viewOf(role, compiled),
  );
  if (out !== undefined) save(out, text);
  show(context, { format, text }, () => (out === undefined ? text : `Wrote ${out}.`));
}

function formatOf(out = ''): Format {
  return MERMAID_EXTENSIONS.includes(extname(out).toLowerCase()) ? 'mermaid' : 'svg';
}

function viewOf(role: string, { name, layout, partitions }: Compiled): Drawing {
  const partition = partitions.find((each) => each.role === role);
  if (partition) return drawPartition(partition, name);
  const { roles } = layout.schema;
  const advice = suggest(role, roles, `Its roles are ${quoted(roles)}.`);
  throw new TuttiError('not_found', `${name} has no role "${role}". ${advice}`);
}

function save(path: string, text: string): void {
  try {
    writeFileSync(path, `${text}\n`);
  } catch (error) {
    throw new TuttiError('bad_request', `Cannot write ${path}: ${messageOf(error)}`);
  }
}
