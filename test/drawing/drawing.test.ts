import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { drawPartition } from '../../src/drawing/from-partition.js';
import { drawSchema } from '../../src/drawing/from-schema.js';
import { renderMermaid } from '../../src/drawing/mermaid.js';
import type { Drawing } from '../../src/drawing/model.js';
import { coloursOf } from '../../src/drawing/styles.js';
import { arrange } from '../../src/drawing/svg/layout.js';
import { levelsOf } from '../../src/drawing/svg/levels.js';
import { renderSvg } from '../../src/drawing/svg/render.js';
import { chain, schemaOf } from '../schema/analysis/schemas.js';
import { compiled, scenarioFiles } from '../support/schemas.js';

const AUCTION = `
name: auction
roles: [a, b, c]
data: { lots: { type: array }, n: { type: number } }
input: [lots]
start: open
places: { live: { next: [sell, expire] } }
tasks:
  open: { role: a, next: [live, bid] }
  bid: { role: b, while: live, mutex: desk, writes: [n], split: xor, next: [{ to: bid, when: n < 3 }, { to: pack, when: n < 9 }, file] }
  sell: { role: a, mutex: desk, cancels: [bid], manager: a }
  expire: { role: a, after: P1DT2H, cancels: case }
  pack: { role: c, reads: [lots], each: { in: lots, as: lot, threshold: 2 }, next: file }
  file: { role: c, net: papers }
nets:
  papers: { start: stamp, tasks: { stamp: { role: b } } }
`;

function viewOf(schema: string | object, role: string): Drawing {
  const { partitions, name } = compiled(schema);
  const partition = partitions.find((each) => each.role === role);
  if (!partition) throw new Error(`There is no ${role}.`);
  return drawPartition(partition, name);
}

function edgesOf({ sheets }: Drawing): string[] {
  return sheets
    .flatMap(({ edges }) => edges)
    .map(({ kind, from, to, labels }) => `${kind} ${from} ${to} ${labels.join('; ')}`.trim());
}

function nodeOf({ sheets }: Drawing, name: string) {
  return sheets.flatMap(({ nodes }) => nodes).find((node) => node.name === name);
}

describe('a whole schema', () => {
  const drawing = drawSchema(compiled(AUCTION));

  it('shows every flow, guard, milestone and cancellation', () => {
    expect(edgesOf(drawing).sort()).toEqual([
      'cancel sell bid cancels',
      'flow #start open',
      'flow #start stamp',
      'flow bid bid (1) n < 3',
      'flow bid file otherwise',
      'flow bid pack (2) n < 9',
      'flow live expire',
      'flow live sell',
      'flow open bid',
      'flow open live',
      'flow pack file',
      'milestone live bid while',
    ]);
  });

  it('says what kind of task each is', () => {
    expect(['bid', 'expire', 'pack', 'file'].map((name) => nodeOf(drawing, name))).toMatchObject([
      { shape: 'work', role: 'b', join: 'XOR join', split: 'XOR split', notes: ['mutex desk'] },
      { shape: 'timer', notes: ['after 1 d 2 h', 'cancels the case'] },
      { shape: 'work', multiple: true, notes: ['each lot in lots', 'goes on after 2'] },
      { shape: 'subnet', notes: ['runs subnet papers'] },
    ]);
    expect(drawing.sheets.map(({ title }) => title)).toEqual([undefined, 'subnet papers']);
  });

  it('frames a region with its manager', () => {
    const [{ nodes, regions }] = drawing.sheets;
    expect(regions).toMatchObject([{ manager: 'a' }]);
    const framed = nodes.filter(({ region }) => region !== undefined).map(({ name }) => name);
    expect(framed.sort()).toEqual(['bid', 'expire', 'live', 'open', 'sell']);
  });
});

describe('what can go wrong', () => {
  const drawing = drawSchema(
    compiled(
      schemaOf(`tasks:
        plan: { writes: [x, y], deadline: { at: y, keep: true, every: PT1H, next: nudge }, next: book }
        nudge: {}
        book: { each: { in: x, as: seat }, undo: release, next: pay }
        pay:
          errors: { DECLINED: retry, EXPIRED: retry }
          deadline: { after: P1D, next: give-up }
          next: issue
        retry: { undoes: [book], next: book }
        give-up: { work: false, fails: UNPAID }
        issue: { final: true }
        release: { reads: [seat] }`),
    ),
  );

  it('has edges of its own', () => {
    expect(edgesOf(drawing).filter((edge) => !edge.startsWith('flow'))).toEqual([
      'undo book release undone by',
      'error pay retry on error; DECLINED; EXPIRED',
      'deadline pay give-up deadline; after 1 d',
      'reminder plan nudge reminder; at y; every 1 h',
    ]);
  });

  it('is noted on the tasks', () => {
    const names = ['release', 'retry', 'give-up', 'issue'];
    expect(names.map((name) => nodeOf(drawing, name))).toMatchObject([
      { shape: 'undo', role: 'a' },
      { notes: ['first undoes book'] },
      { notes: ['fails the case: UNPAID'] },
      { notes: ['final: no undo after this'] },
    ]);
  });

  it('puts the target of each edge below its source', () => {
    const levelOf = levelsOf(drawing.sheets[0]);
    expect(['plan', 'nudge', 'book', 'release', 'pay', 'give-up'].map(levelOf)).toEqual([
      1, 2, 2, 3, 3, 4,
    ]);
  });

  it('shows in both formats', () => {
    expect(renderMermaid(drawing)).toContain('[/"release<br>(a)"/]');
    expect(renderMermaid(drawing)).toContain('-->|"on error<br>DECLINED<br>EXPIRED"|');
    for (const kind of ['error', 'deadline', 'reminder', 'undo']) {
      expect(renderSvg(drawing)).toContain(`marker-end="url(#tutti-${kind})"`);
    }
  });
});

describe("a role's view", () => {
  it('names its neighbours, and nothing beyond them', () => {
    const view = viewOf(readFileSync('examples/order/order.yaml', 'utf8'), 'carrier');
    expect(edgesOf(view)).toEqual(['flow dispatch deliver', 'flow deliver close']);
    expect(nodeOf(view, 'dispatch')).toMatchObject({ shape: 'reference', role: 'seller' });
    expect(renderSvg(view) + renderMermaid(view)).not.toMatch(/price|budget|quote|review|pay/);
  });

  it('shows a manager the branches without their guards', () => {
    const view = viewOf(AUCTION, 'a');
    expect(edgesOf(view)).toEqual(
      expect.arrayContaining([
        'flow bid pack (2) guard of b',
        'milestone live bid while',
        'cancel sell bid cancels',
      ]),
    );
    expect(JSON.stringify(view)).not.toMatch(/n < |desk|papers|stamp|lots/);
  });

  it('shows a doer its guards without their branches', () => {
    const view = viewOf(AUCTION, 'b');
    expect(nodeOf(view, 'bid')?.notes).toEqual(['(1) n < 3', '(2) n < 9', 'otherwise']);
    expect(view.sheets[0]).toMatchObject({ edges: [], regions: [{ manager: 'a' }] });
  });
});

describe.each(scenarioFiles)('$file', ({ schema }) => {
  it('is laid out with no two figures overlapping, whole and for each role', () => {
    const whole = compiled(schema);
    const views = whole.partitions.map((partition) => drawPartition(partition, whole.name));
    for (const drawing of [drawSchema(whole), ...views]) {
      expect(renderSvg(drawing) + renderMermaid(drawing)).not.toMatch(/NaN|undefined|Infinity/);
      for (const sheet of drawing.sheets) {
        const { figures, routes } = arrange(sheet, (role) => coloursOf(drawing, role));
        expect(routes).toHaveLength(sheet.edges.length);
        const boxes = [
          ...figures,
          ...routes.map(({ label }) => label).filter(({ width }) => width),
        ];
        const overlapping = boxes.filter((a) =>
          boxes.some(
            (b) =>
              a !== b &&
              2 * Math.abs(a.x - b.x) < a.width + b.width &&
              2 * Math.abs(a.y - b.y) < a.height + b.height,
          ),
        );
        expect(overlapping).toEqual([]);
      }
    }
  });
});

it("keeps an author's text from becoming markup", () => {
  const when = 'x == "\\"|<b>&\u0007 direction LR"';
  const tasks = {
    end: { writes: ['x'], split: 'xor' as const, next: [{ to: 'constructor', when }, 'end'] },
    constructor: {},
  };
  const drawing = drawSchema(compiled(schemaOf({ tasks })));
  expect(renderSvg(drawing)).toContain(
    'x == &#34;\\&#34;|&#60;b&#62;&#38;\ufffd direction LR&#34;',
  );
  expect(renderMermaid(drawing)).toContain(
    '|"x == #34;#92;#34;#124;#60;b#62;#38;#65533; direction#32;LR#34;"|',
  );
});

it('draws a chain far deeper than the stack, with its long edges cut short', () => {
  const tasks = {
    first: { next: ['t0', 'last'] },
    ...chain('t', 4000, 'last'),
    last: { join: 'and' as const },
  };
  const svg = renderSvg(drawSchema(compiled(schemaOf({ tasks }))));
  expect(svg.match(/>t\d+</g)).toHaveLength(4000);
  expect(svg).toContain('>to last<');
  expect(svg).toContain('>from first<');
});
