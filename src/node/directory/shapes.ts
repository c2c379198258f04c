import { DURATION, DURATION_FORMAT } from '../../schema/duration.js';

export const duration = {
  type: 'string',
  pattern: DURATION.source,
  description: DURATION_FORMAT,
  title: 'duration',
};

export const mapOf = (values: object): object => ({ type: 'object', additionalProperties: values });
