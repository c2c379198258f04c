/** Each way in which Tutti refuses a request, with its HTTP status. */
export const ERROR_STATUS = {
  bad_request: 400,
  invalid_input: 400,
  invalid_output: 400,
  invalid_schema: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  ambiguous: 409,
  conflict: 409,
  not_claimed: 409,
  withdrawn: 409,
  too_large: 413,
  overloaded: 429,
  internal: 500,
  pending: 503,
  unavailable: 503,
} as const;

export type ErrorCode = keyof typeof ERROR_STATUS;

const RETRYABLE: ErrorCode[] = ['overloaded', 'pending', 'unavailable'];

export interface ErrorBody {
  code: ErrorCode;
  message: string;
  /** Whether the same request may succeed later. */
  retryable: boolean;
}

/** A refusal that names its cause. Branch on `code`. */
export class TuttiError extends Error {
  override name = 'TuttiError';

  constructor(
    readonly code: ErrorCode,
    message: string,
  ) {
    super(message);
  }

  get retryable(): boolean {
    return RETRYABLE.includes(this.code);
  }

  toJSON(): ErrorBody {
    return { code: this.code, message: this.message, retryable: this.retryable };
  }
}

export function messageOf(error: unknown): string {
  // A handler can throw anything, even an error whose message is no text.
  const message = error instanceof Error ? error.message : error;
  try {
    return String(message);
  } catch {
    return 'something that has no text was thrown';
  }
}
