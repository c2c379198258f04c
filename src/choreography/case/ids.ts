import { hash } from 'node:crypto';

/** A case id is 9 characters of time, 7 that stand for its initiator, 11 random ones and a lane. */
const CASE_ID = /^[0-9a-z]{28}$/;
const WORK_ID = /^[0-9a-f]{16}$/;

export function digest(text: string): string {
  return hash('sha256', text).slice(0, 16);
}

/** Ids sort by time, which keeps a store's writes together and makes lists chronological. */
export function newCaseId(
  now: number,
  initiatorMark: string,
  randomHex: string,
  lane: number,
): string {
  const time = Math.floor(now).toString(36).padStart(9, '0');
  return time + initiatorMark + randomHex.slice(0, 11) + (lane - 1).toString(16);
}

/** Part of each case id, so that no organization can take an id from another. */
export function markOf(org: string): string {
  return digest(org).slice(0, 7);
}

export function isStartedBy(caseId: string, mark: string): boolean {
  return caseId.startsWith(mark, 9);
}

export function isCaseId(text: string): boolean {
  return CASE_ID.test(text);
}

export function isWorkId(text: string): boolean {
  return WORK_ID.test(text);
}

/** Names a record outside its case, as in the id of a work item. */
export function qualify(caseId: string, id: string): string {
  return `${caseId}.${id}`;
}

export function unqualify(qualified: string): { caseId: string; id: string } {
  const dot = qualified.indexOf('.');
  return dot < 0
    ? { caseId: qualified, id: '' }
    : { caseId: qualified.slice(0, dot), id: qualified.slice(dot + 1) };
}

export function valueId(field: number, writer: string): string {
  return `${field}:${writer}`;
}

export function fieldOf(id: string): number {
  return Number.parseInt(id);
}
