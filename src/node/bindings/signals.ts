/** What a binding throws to tell the daemon more than that an attempt has failed. */

export class RetryLater extends Error {
  constructor(
    message: string,
    readonly afterMs: number,
  ) {
    super(message);
  }
}

/** The service has taken the work, and will report through the API within this time. */
export class Deferral extends Error {
  constructor(readonly leaseMs: number) {
    super('the service will report later');
  }
}
