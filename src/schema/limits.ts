/** Limits on what a schema and its cases may hold. docs/limits.md states them for users. */
export const MAX_SCHEMA_BYTES = 2 * 1024 * 1024;
export const MAX_TASKS = 10_000;
export const MAX_ROLES = 100;
/** Of all the values in one case input or task output together, as JSON. */
export const MAX_VALUES_BYTES = 2 * 1024 * 1024;
export const MAX_NESTING = 64;
export const MAX_SUBNET_DEPTH = 32;
export const MAX_INSTANCES = 100_000;
