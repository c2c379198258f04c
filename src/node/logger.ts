type Log = (details: object, message: string) => void;

/** A pino logger fits. */
export interface Logger {
  info: Log;
  warn: Log;
  error: Log;
}
