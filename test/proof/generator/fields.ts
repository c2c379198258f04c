/** The fields of generated schemas. */

/** Every write to these has a value of its own, so a read shows which write it saw. */
export const NOTES = ['u', 'v', 'w', 'x', 'y', 'z'];
/** What expressions compute with. Every subnet is passed these, so they are never null. */
export const CONTROLS = ['mode', 'items', 'rounds', 'depth'];
/** Fields that begin so hold 0, 1 or 2, for one task's guards. */
export const CHOICE = 'choice';
export const INPUT = [...NOTES, ...CONTROLS];
