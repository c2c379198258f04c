import { resolve } from 'node:path';
import { readText } from '../text-file.js';

const REFERENCE = /\$\{(env|file):([^}]+)\}/g;
const JSON_ESCAPE = /\\(\/|u[\da-fA-F]{4})/g;
/** Anything shorter would be found in honest text by chance. */
const SHORTEST_GUARDED = 8;

/** Fills in `${env:NAME}` and `${file:PATH}`, and then keeps what it has read from going further. */
export class Secrets {
  #guarded: string[] = [];

  constructor(private readonly dir: string) {}

  /** Throws if a secret is missing. */
  expand(text: string): string {
    return text.replace(REFERENCE, (_, source: string, name: string) => {
      const secret =
        source === 'env' ? process.env[name] : readText(resolve(this.dir, name)).trim();
      if (!secret) {
        throw new Error(
          source === 'env' ? `The variable ${name} is not set.` : `${name} is empty.`,
        );
      }
      this.#guard(secret);
      return secret;
    });
  }

  expandAll(texts: Record<string, string> = {}): Record<string, string> {
    return Object.fromEntries(Object.entries(texts).map(([key, text]) => [key, this.expand(text)]));
  }

  #guard(secret: string): void {
    if (secret.length < SHORTEST_GUARDED) return;
    const forms = [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret)];
    // The longest first, since one may hold another.
    this.#guarded = [...new Set([...this.#guarded, ...forms])].sort((a, b) => b.length - a.length);
  }

  isIn(value: unknown): boolean {
    if (this.#guarded.length === 0) return false;
    try {
      const json = JSON.stringify(value);
      return this.#guarded.some((secret) => json.includes(secret));
    } catch {
      // Nested too deep to look through, and too deep for any field.
      return false;
    }
  }

  hide(text: string): string {
    // JSON may escape any character, and encoders differ in which they do.
    const plain = text.replace(JSON_ESCAPE, (escape) => JSON.parse(`"${escape}"`) as string);
    return this.#guarded.reduce((hidden, secret) => hidden.replaceAll(secret, '[secret]'), plain);
  }
}
