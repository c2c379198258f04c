import type Database from 'better-sqlite3';

/** Each power of two up to this has a statement, so any number of rows takes only a few. */
const ROWS_PER_STATEMENT = 32;

/** Runs SQL, and prepares each statement once. */
export class Sql {
  readonly #statements = new Map<string, Database.Statement>();

  constructor(private readonly db: Database.Database) {}

  prepare(sql: string): Database.Statement {
    let statement = this.#statements.get(sql);
    if (!statement) this.#statements.set(sql, (statement = this.db.prepare(sql)));
    return statement;
  }

  column<T>(sql: string, ...parameters: unknown[]): T[] {
    return this.prepare(sql)
      .pluck()
      .all(...parameters) as T[];
  }

  /** Makes a writer of many rows. `head` is an INSERT or REPLACE up to its VALUES. */
  inserter<Row>(head: string, valuesOf: (row: Row) => unknown[]): (rows: Row[]) => void {
    const bySize = new Map<number, Database.Statement>();
    return (rows) => {
      for (let done = 0, size = ROWS_PER_STATEMENT; done < rows.length; done += size) {
        while (size > rows.length - done) size /= 2;
        const values = rows.slice(done, done + size).map(valuesOf);
        let statement = bySize.get(size);
        if (!statement) {
          const tuples = values.map((each) => `(${each.map(() => '?').join()})`);
          bySize.set(size, (statement = this.db.prepare(`${head} VALUES ${tuples.join()}`)));
        }
        statement.run(...values);
      }
    };
  }
}

export function allOf(conditions: (string | false | undefined)[]): string {
  return conditions.filter(Boolean).join(' AND ') || 'true';
}

/** The ids of a case's rows lie between its own id and that followed by "/". */
export const OF_CASE = "id > @caseId AND id < @caseId || '/'";
