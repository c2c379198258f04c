import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { compileText } from '../../src/partition/compile.js';
import { checkSoundness } from '../../src/schema/analysis/soundness.js';
import { checkSource } from '../../src/schema/check.js';
import type { Schema } from '../../src/schema/model.js';
import {
  chain,
  looped,
  nested,
  recovering,
  schemaOf,
  type Tasks,
  wide,
  writing,
} from './analysis/schemas.js';

/** Each problem as "code at path: run". Nothing means that the schema is sound. */
function findings(outline: string, keys: object = {}): string[] {
  const { verdict, problems } = checkSource({ ...schemaOf(outline), ...keys });
  expect(verdict, JSON.stringify(problems)).toBe(problems.length > 0 ? 'unsound' : 'sound');
  return problems.map(
    ({ code, path, run }) => `${code} at ${path.join('.')}${run ? `: ${run.join(' ')}` : ''}`,
  );
}

const scenarios = new URL('../scenarios/', import.meta.url);
test.each(readdirSync(scenarios).filter((file) => file.endsWith('.yaml')))(
  '%s is sound',
  (file) => {
    const { schema } = parse(readFileSync(new URL(file, scenarios), 'utf8')) as { schema: unknown };
    expect(checkSource(schema)).toMatchObject({ verdict: 'sound', problems: [] });
  },
);

describe('getting stuck', () => {
  test('an AND-join after a choice, shown by the shorter branch', () => {
    expect(
      findings(`tasks:
        pick: { split: xor, next: [{ to: long, when: 'true' }, short] }
        long: { next: longer }
        longer: { next: meet }
        short: { next: meet }
        meet: { join: and, next: after }
        after: {}`),
    ).toEqual(['deadlock at tasks.meet.join: pick short']);
  });

  test('a milestone that has passed', () => {
    expect(
      findings(`
      places: { open: { next: close } }
      tasks:
        fork: { next: [open, amend] }
        close: {}
        amend: { while: open }`),
    ).toEqual(['deadlock at tasks.amend.while: fork close']);
  });

  test('an N-of-M join that is owed a token which never comes, unless that is forgiven', () => {
    const outline = (cancels: string): string => `tasks:
        pick: { split: xor, next: [{ to: a, when: 'true' }, b] }
        a: { next: first }
        b: { next: first }
        first: { join: 1, ${cancels} split: xor, next: [{ to: pick, when: 'true' }, end] }
        end: {}`;
    expect(findings(outline(''))).toEqual(['deadlock at tasks.first.join: pick a first pick a']);
    expect(findings(outline('cancels: [a, b],'))).toEqual([]);
  });

  test('two OR-joins that wait for each other strand their tokens', () => {
    expect(
      findings(`tasks:
        fork: { next: [one, two] }
        one: { join: or, split: xor, next: [{ to: two, when: 'true' }, end] }
        two: { join: or, split: xor, next: [{ to: one, when: 'true' }, end] }
        end: { join: xor }`),
    ).toEqual(['stranded-token at tasks.two.join: fork']);
  });

  test('dead tasks, with those behind them named once', () => {
    const outline = `
      places: { late: {}, choice: { next: [go, never] } }
      tasks:
        pick: { next: choice }
        go: { next: late }
        never: { while: late, next: behind }
        behind: {}
        island: {}`;
    expect(findings(outline)).toEqual(['dead-task at tasks.never', 'dead-task at tasks.island']);
    expect(checkSource(schemaOf(outline)).problems[0]?.message).toBe(
      '"never" can never run, nor can "behind".',
    );
  });
});

describe('never finishing', () => {
  test('a loop with no way out', () => {
    expect(
      findings(`tasks:
        pick: { split: xor, next: [{ to: ping, when: 'true' }, end] }
        ping: { next: pong }
        pong: { next: ping }
        end: {}`),
    ).toEqual(['no-way-to-finish at tasks.pong.next: pick ping']);
  });

  test.each(['net', '[beat]'])('an endless loop is fine if another branch cancels %s', (what) => {
    expect(
      findings(`tasks:
        fork: { next: [beat, work] }
        beat: { next: beat }
        work: { next: stop }
        stop: { cancels: ${what} }`),
    ).toEqual([]);
  });

  test('recursion needs a way out, which a choice or a list can give', () => {
    const outline = (step: string, again = ''): string => `
      tasks: { top: { net: inner } }
      nets:
        inner:
          places: { out: {} }
          tasks:
            step: { ${step} }
            again: { net: inner, ${again} }`;
    expect(findings(outline('next: again'))).toEqual([
      'no-way-to-finish at nets.inner.tasks.again.net: step again',
    ]);
    expect(findings(outline(`split: xor, next: [{ to: again, when: 'true' }, out]`))).toEqual([]);
    expect(findings(outline('writes: [x], next: again', 'each: { in: x, as: item }'))).toEqual([]);
  });

  test('a loop that starts a branch in each round grows without limit', () => {
    expect(
      findings(`tasks:
        tick: { next: [notify, more] }
        notify: {}
        more: { split: xor, next: [{ to: tick, when: 'true' }, end] }
        end: {}`),
    ).toEqual(['unbounded at tasks.tick.next: tick more tick']);
  });

  test('but not if each round cancels the branch of the last', () => {
    expect(
      findings(`tasks:
        tick: { cancels: [notify], next: [notify, more] }
        notify: {}
        more: { split: xor, next: [{ to: tick, when: 'true' }, end] }
        end: {}`),
    ).toEqual([]);
  });
});

describe('cycles that never wait', () => {
  const cycle = (step: string, nets = ''): string[] =>
    findings(`
      tasks:
        begin: { next: test }
        test: { work: false, split: xor, next: [{ to: step, when: 'true' }, end] }
        step: { ${step}, next: test }
        end: {}
      nets: { ${nets} }`);
  const refused = ['never-waits at tasks.test: begin test step test'];

  test.each([
    ['work: false', '', refused],
    ['after: PT0S', '', refused],
    [`each: { in: '[1]', as: item, wait: false }`, '', refused],
    ['net: inner', 'inner: { tasks: { route: { work: false } } }', refused],
    ['net: inner', 'inner: { tasks: { toil: {} } }', []],
    ['after: PT1S', '', []],
  ])('through { %s } %s', (step, nets, expected) => {
    expect(cycle(step, nets)).toEqual(expected);
  });

  test.each(['and', 'or'])('a cycle that waits for work at an %s-join is fine', (join) => {
    expect(
      findings(`tasks:
        fork: { work: false, next: [toil, meet] }
        toil: { next: meet }
        meet: { work: false, join: ${join}, split: xor, next: [{ to: fork, when: 'true' }, end] }
        end: {}`),
    ).toEqual([]);
  });
});

describe('parallel branches', () => {
  const twoWriters = (left: string, right: string): string[] =>
    findings(`tasks:
      fork: { next: [left, detour] }
      detour: { next: right }
      left: { writes: [x], ${left} }
      right: { set: { x: 1 }, ${right} }`);

  test('may not write the same field', () => {
    const refused = ['parallel-writes at tasks.left.writes.x: fork detour right left'];
    expect(twoWriters('', '')).toEqual(refused);
    expect(twoWriters('mutex: m', 'mutex: n')).toEqual(refused);
    expect(twoWriters('cancels: [right]', '')).toEqual(refused);
  });

  test('unless they take turns, or only one can complete', () => {
    expect(twoWriters('mutex: m', 'mutex: m')).toEqual([]);
    expect(twoWriters('cancels: [detour, right]', 'cancels: [left]')).toEqual([]);
  });

  test('nor may two runs of one task', () => {
    expect(
      findings(`tasks:
        fork: { next: [a, log] }
        a: { next: log }
        log: { join: xor, writes: [x] }`),
    ).toEqual(['parallel-writes at tasks.log.writes.x: fork a log log']);
  });

  test('need a stated join where they meet, also through a place', () => {
    const outline = (target: string): string => `
      places: { ${target === 'due' ? 'due: { next: pay }' : ''} }
      tasks:
        fork: { next: [a, b] }
        a: { next: ${target} }
        b: { next: ${target} }
        pay: { next: thank }
        thank: {}`;
    expect(findings(outline('pay'))).toEqual(['unstated-join at tasks.pay: fork a b']);
    expect(findings(outline('due'))).toEqual(['unstated-join at tasks.pay: fork a b']);
  });

  test('need none further on, once they have met at a stated one', () => {
    expect(
      findings(`tasks:
        fork: { next: [a, log] }
        a: { next: log }
        log: { join: xor, split: xor, next: [{ to: extra, when: 'true' }, file] }
        extra: { next: file }
        file: {}`),
    ).toEqual([]);
  });

  test('a second token on one input of an OR-join is not stranded', () => {
    expect(
      findings(`tasks:
        fork: { next: [a, twice, slow] }
        a: { next: twice }
        twice: { join: xor, next: meet }
        slow: { next: meet }
        meet: { join: or }`),
    ).toEqual([]);
  });

  test('a feeder that cancels the other input of an OR-join makes it fire twice', () => {
    expect(
      findings(`
      places: { quoted: { next: meet } }
      tasks:
        fork: { next: [quote, veto] }
        quote: { next: quoted }
        veto: { cancels: [quoted], next: meet }
        meet: { join: or }`),
    ).toEqual(['or-join-fires-twice at tasks.veto.cancels: fork quote veto meet meet']);
  });
});

describe('fields that nothing can have written', () => {
  test('a write that comes later, or on another branch, does not count', () => {
    expect(
      findings(`tasks:
        fork: { next: [reader, beside] }
        beside: { writes: [x] }
        reader: { reads: [x, y], next: later }
        later: { writes: [y] }`),
    ).toEqual([
      'unwritten-field at tasks.reader.reads.x: fork reader',
      'unwritten-field at tasks.reader.reads.y: fork reader',
    ]);
  });

  test('a write in an earlier round does', () => {
    expect(
      findings(`tasks:
        draft: { reads: [x], next: review }
        review: { writes: [x], split: xor, next: [{ to: draft, when: x }, end] }
        end: {}`),
    ).toEqual([]);
  });

  test('so does one that comes through a milestone or a mutex', () => {
    expect(
      findings(`
      places: { ready: {} }
      tasks:
        fork: { next: [prepare, locked, reader] }
        prepare: { writes: [x], next: ready }
        locked: { writes: [y], mutex: m }
        reader: { reads: [x, y], while: ready, mutex: m }`),
    ).toEqual([]);
  });

  test('but not one through a mutex that is always taken later', () => {
    expect(
      findings(`tasks:
        reader: { reads: [x], mutex: m, next: later }
        later: { writes: [x], mutex: m }`),
    ).toEqual(['unwritten-field at tasks.reader.reads.x: reader']);
  });

  test('a task writes nothing on its error and deadline flows', () => {
    expect(
      findings(`tasks:
        ask: { writes: [x], errors: { E: [mend, use] }, deadline: { after: PT1H, next: chase }, next: use }
        mend: { reads: [x] }
        chase: { reads: [x] }
        use: { reads: [x] }`).sort(),
    ).toEqual([
      'unwritten-field at tasks.chase.reads.x: ask chase',
      'unwritten-field at tasks.mend.reads.x: ask mend',
    ]);
  });

  test('a deadline reads before its task, and previous() needs no write', () => {
    expect(
      findings(`tasks:
        plan: { writes: [x], next: ask }
        ask: { writes: [y], deadline: { at: 'x == null ? y : x', next: [] }, next: last }
        last: { writes: [z], set: { z: 'previous("z")' } }`),
    ).toEqual(['unwritten-field at tasks.ask.deadline.at: plan ask']);
  });

  test('an undo reads the data as its task left them', () => {
    const outline = (keys: string, reads: string): string => `tasks:
        plan: { writes: [x], next: book }
        book: { writes: [y], set: { note: 1 }, undo: release, ${keys} next: later }
        later: { writes: [z, note] }
        release: { reads: [${reads}] }`;
    expect(findings(outline('', 'x, y, note, z'))).toEqual([
      'unwritten-field at tasks.release.reads.z: plan book',
    ]);
    expect(findings(outline('each: { in: x, as: item },', 'x, y, note, item'))).toEqual([
      'unwritten-field at tasks.release.reads.note: plan book',
    ]);
  });

  test('a subnet sees only what its caller reads, and returns only what it writes', () => {
    const outline = `
      tasks: { call: { net: inner, writes: [z] } }
      nets: { inner: { tasks: { toil: { reads: [x], writes: [y] } } } }`;
    expect(findings(outline, { input: ['x'], output: ['x', 'y'] })).toEqual([
      'unwritten-field at tasks.call.writes.z',
      'unwritten-field at output.y',
      'unwritten-field at nets.inner.tasks.toil.reads.x: toil',
    ]);
  });
});

describe('mutexes across nets', () => {
  const crossed = (tasks: string): string[] =>
    findings(`
      tasks: ${tasks}
      nets:
        needsM: { tasks: { inner: { mutex: m } } }
        needsN: { tasks: { inner: { mutex: n } } }
        first: { tasks: { one: { net: needsN, mutex: m } } }
        second: { tasks: { two: { net: needsM, mutex: n } } }`);

  test('deadlock if taken in opposite orders at once', () => {
    expect(crossed('{ fork: { next: [a, b] }, a: { net: first }, b: { net: second } }')).toEqual([
      'mutex-deadlock at nets.first.tasks.one.mutex: fork a b',
    ]);
  });

  test('are freed by a deadline', () => {
    const outline = (keep: boolean): string => `
      tasks:
        fork: { next: [one, two] }
        one: { net: needsN, mutex: m, deadline: { after: PT1H, next: [], keep: ${keep} } }
        two: { net: needsM, mutex: n }
      nets:
        needsM: { tasks: { inner: { mutex: m } } }
        needsN: { tasks: { inner: { mutex: n } } }`;
    expect(findings(outline(false))).toEqual([]);
    expect(findings(outline(true))).toEqual([expect.stringMatching(/^mutex-deadlock/)]);
  });

  test('are fine one after the other, or under a third mutex', () => {
    expect(crossed('{ a: { net: first, next: b }, b: { net: second } }')).toEqual([]);
    expect(
      crossed(
        '{ fork: { next: [a, b] }, a: { net: first, mutex: g }, b: { net: second, mutex: g } }',
      ),
    ).toEqual([]);
  });
});

describe('errors and deadlines', () => {
  test.each(['errors: { E: out }', 'deadline: { after: PT1H, next: out }'])(
    'a branch that leaves by %s starves its join, unless it ends the case',
    (detour) => {
      const outline = (out: string): string => `tasks:
        fork: { next: [a, b] }
        a: { ${detour}, next: meet }
        b: { next: meet }
        meet: { join: and }
        out: { ${out} }`;
      expect(findings(outline(''))).toEqual(['deadlock at tasks.meet.join: fork a out b']);
      expect(findings(outline('fails: LOST'))).toEqual([]);
      expect(findings(outline('fails: LOST, errors: { E: [] }'))).toEqual(findings(outline('')));
    },
  );

  test('a flow is one place, whichever way it is taken', () => {
    expect(
      findings(`tasks:
        fork: { next: [a, meet] }
        a: { errors: { E: meet }, deadline: { after: PT1H, next: meet }, next: meet }
        meet: { join: and }`),
    ).toEqual([]);
  });

  test('an error cancels nothing', () => {
    expect(
      findings(`tasks:
        fork: { next: [beat, stop] }
        beat: { next: beat }
        stop: { cancels: net, errors: { E: [] } }`)[0],
    ).toMatch(/^no-way-to-finish at tasks.beat.next/);
  });

  test('a deadline frees a task whose milestone has passed, which an error or a reminder cannot', () => {
    const outline = (detour: string): string => `
      places: { open: { next: close } }
      tasks:
        fork: { next: [open, amend] }
        close: {}
        amend: { while: open, ${detour} }`;
    const stuck = ['deadlock at tasks.amend.while: fork close'];
    expect(findings(outline('deadline: { after: PT1H, next: [] }'))).toEqual([]);
    expect(findings(outline('deadline: { after: PT1H, next: [], keep: true }'))).toEqual(stuck);
    expect(findings(outline('errors: { E: [] }'))).toEqual(stuck);
  });

  test('a task that can start only after another has given up is not dead', () => {
    expect(
      findings(`
      places: { excused: {} }
      tasks:
        fork: { next: [a, b] }
        a: { errors: { E: [excused, quit] } }
        b: { while: excused, deadline: { after: PT1H, next: [] } }
        quit: { fails: LOST }`),
    ).toEqual([]);
  });

  test.each([
    ['PT1S', []],
    ['PT0S', ['never-waits at tasks.ask: begin ask ask']],
  ])('a cycle through a deadline of %s', (after, expected) => {
    expect(
      findings(`tasks:
        begin: { next: ask }
        ask: { deadline: { after: ${after}, next: ask } }`),
    ).toEqual(expected);
  });

  test.each(['errors: { E: [] }', 'deadline: { after: PT1H, next: [] }'])(
    '%s is a way out of recursion',
    (detour) => {
      expect(
        findings(`
        tasks: { top: { net: inner } }
        nets: { inner: { tasks: { step: { next: again }, again: { net: inner, ${detour} } } } }`),
      ).toEqual([]);
    },
  );
});

describe('reminders', () => {
  const remind = (next: string): string =>
    `deadline: { after: PT1H, every: PT1H, keep: true, next: ${next} }`;

  test('may repeat, also in a loop', () => {
    expect(
      findings(`tasks:
        review: { ${remind('nudge')}, split: xor, next: [{ to: review, when: 'true' }, end] }
        nudge: { writes: [x], mutex: m }
        end: {}`),
    ).toEqual([]);
  });

  test('come once for each activation', () => {
    expect(findings(`tasks: { ask: { ${remind('nudge')} }, nudge: { writes: [x] } }`)).toEqual([]);
    expect(
      findings(`tasks:
        ask: { ${remind('nudge')}, split: xor, next: [{ to: ask, when: 'true' }, end] }
        nudge: { writes: [x] }
        end: {}`),
    ).toEqual([expect.stringMatching(/^parallel-writes at tasks.nudge.writes.x/)]);
  });

  test('run beside their task', () => {
    expect(
      findings(`tasks: { ask: { writes: [x], ${remind('guess')} }, guess: { writes: [x] } }`),
    ).toEqual(['parallel-writes at tasks.guess.writes.x: ask guess']);
  });

  test('meet the work that goes on, even on one flow', () => {
    expect(findings(`tasks: { ask: { ${remind('pay')}, next: pay }, pay: {} }`)).toEqual([
      'unstated-join at tasks.pay: ask',
    ]);
  });

  test('grow without limit if they offer their own task again', () => {
    expect(findings(`tasks: { ask: { join: xor, ${remind('ask')} } }`)).toEqual([
      expect.stringMatching(/^unbounded at tasks.ask.deadline/),
    ]);
  });
});

describe('large schemas', () => {
  const verdictOf = (tasks: Tasks): string => checkSource(schemaOf({ tasks })).verdict;

  test('1,000 tasks', () => {
    expect(verdictOf(writing(chain('step', 1000)))).toBe('sound');
    expect(verdictOf(writing(nested(1000)))).toBe('sound');
  });

  test.each([
    ['and', 'and'],
    ['or', 'or'],
    ['and', 'or'],
    ['and', 2],
  ] as const)('30 branches from an %s-split to "join: %s"', (split, join) => {
    expect(verdictOf(writing(wide(split, { join })))).toBe('sound');
    const loop = looped(wide(split, { join, next: 'repeat' }));
    expect(verdictOf(loop)).toBe('sound');
    // Only a straggler can still be writing when the next round begins.
    expect(verdictOf(writing(loop))).toBe(join === 2 ? 'unsound' : 'sound');
  });

  describe.each([
    ['a chain of 1,000', chain('step', 1000)],
    ['30 branches', wide('and', { join: 'and' })],
  ])('%s with an error flow from each task', (_, tasks) => {
    const after = 'PT1H';

    test('and a deadline that skips it', () => {
      expect(verdictOf(recovering(tasks, (next) => ({ after, next })))).toBe('sound');
    });

    test.each([
      ['a deadline that fails the case', false, { fails: 'LATE' }],
      ['a reminder', true, {}],
    ])('and %s', (_, keep, keys) => {
      const timed = recovering(tasks, () => ({ after, keep, next: 'late' }));
      expect(verdictOf({ ...timed, late: { join: 'xor', ...keys } })).toBe('sound');
    });
  });

  test('a deadlock is found even among too many runs to try', () => {
    expect(verdictOf(wide('or', { join: 'and' }))).toBe('unsound');
  });

  test('at its limit the checker says so', () => {
    const { schema } = checkSource(schemaOf({ tasks: wide('and', { join: 'and' }) }));
    const { verdict, problems } = checkSoundness(schema as Schema, 1000);
    expect(verdict).toBe('inconclusive');
    expect(problems[0]).toMatchObject({
      code: 'limit-reached',
      message: 'The search for deadlocks and dead tasks stopped at its limit of 500 steps.',
    });
  });
});

describe('a text', () => {
  const header = 'name: n\nroles: [a]\ndata: { x: {} }\nstart: first\ntasks:\n';

  test('gives problems in the order of their lines, and the schema although it is unsound', () => {
    const result = compileText(
      `${header}  first: { role: a, reads: [x] }\n  island: { role: a }\n`,
    );
    expect(result).toMatchObject({
      verdict: 'unsound',
      problems: [
        { code: 'unwritten-field', line: 6, column: 29 },
        { code: 'dead-task', line: 7, column: 3 },
      ],
      compiled: { name: 'n' },
    });
  });

  test.each([
    ['  first: [', 'syntax'],
    ['  first: { role: a, next: nowhere }', 'unknown-name'],
  ])('calls %j invalid', (tasks, code) => {
    const { verdict, problems, compiled } = compileText(header + tasks);
    expect([verdict, problems[0]?.code, compiled]).toEqual(['invalid', code, undefined]);
  });
});
