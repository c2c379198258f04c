import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, it } from 'vitest';
import { tutti } from '../support/daemons.js';

const ORDER = 'examples/order/order.yaml';
const folder = mkdtempSync(join(tmpdir(), 'tutti-test-'));
afterAll(() => rmSync(folder, { recursive: true }));

it('prints SVG, and takes another format from the name of --out', async () => {
  expect((await tutti('graph', ORDER)).stdout).toMatch(/^<svg .*<\/svg>\n$/s);

  const out = join(folder, 'order.mmd');
  const { stdout } = await tutti('graph', ORDER, '--role', 'carrier', '--out', out, '--json');
  const text = readFileSync(out, 'utf8').trimEnd();
  expect(text).toMatch(/as carrier sees it.*flowchart TB/s);
  expect(JSON.parse(stdout)).toEqual({ format: 'mermaid', text });
});

it('refuses an unknown role, and an invalid schema as check does', async () => {
  const mistyped = await tutti('graph', ORDER, '--role', 'seler');
  expect(mistyped).toMatchObject({ code: 1, stderr: expect.stringContaining('mean "seller"') });

  const file = join(folder, 'invalid.yaml');
  writeFileSync(file, readFileSync(ORDER, 'utf8').replace('next: review', 'next: reveiw'));
  const refused = await tutti('graph', file);
  expect(refused).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringMatching(/yaml:\d+:/),
  });
  expect((await tutti('check', file)).stdout).toContain(refused.stderr.split('\n')[0]);
});
