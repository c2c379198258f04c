/** What processes use, from /proc. Where there is none, as on macOS, the figures are absent. */
import { existsSync, readFileSync } from 'node:fs';

const HAS_PROC = existsSync('/proc/self/stat');
const TICK_MS = 10;

/** Milliseconds of CPU time so far. */
export interface CpuTimes {
  engine: number;
  generator: number;
  machine: number;
}

export function cpuTimes(pids: number[]): CpuTimes | undefined {
  if (!HAS_PROC) return undefined;
  const [, user, nice, system, , , irq, softIrq, stolen] = read('stat').split(/\s+/);
  return {
    engine: sum(pids.flatMap(family).map(cpuMsOf)),
    generator: cpuMsOf(process.pid),
    machine: TICK_MS * sum([user, nice, system, irq, softIrq, stolen]),
  };
}

export function rssMb(pids: number[]): number | undefined {
  if (!HAS_PROC) return undefined;
  return sum(pids.map(family).map(residentKb)) / 1024;
}

/**
 * A server's processes map the same program and shared memory, so those count once, by the process
 * that holds most. PSS is finer, but reading it stalls the load generator.
 */
function residentKb(pids: number[]): number {
  const statuses = pids.map((pid) => read(`${pid}/status`));
  const each = (field: string): number[] =>
    statuses.map((status) => Number(new RegExp(`${field}:\\s+(\\d+)`).exec(status)?.[1] ?? 0));
  return sum(each('RssAnon')) + Math.max(...each('RssFile')) + Math.max(...each('RssShmem'));
}

/** User and system time, of the process and of its children that have ended. */
function cpuMsOf(pid: number): number {
  const stat = read(`${pid}/stat`);
  const afterName = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return TICK_MS * sum(afterName.slice(11, 15));
}

function family(pid: number): number[] {
  const children = read(`${pid}/task/${pid}/children`).match(/\d+/g) ?? [];
  return [pid, ...children.map(Number).flatMap(family)];
}

function read(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch {
    // The process has just ended.
    return '';
  }
}

function sum(figures: (string | number | undefined)[]): number {
  return figures.reduce<number>((total, figure) => total + Number(figure ?? 0), 0);
}
