// libp2p 3 uses Promise.withResolvers, which Node 20 lacks. Import this before libp2p.
if (!Object.hasOwn(Promise, 'withResolvers')) {
  Promise.withResolvers = <T>(): PromiseWithResolvers<T> => {
    const resolvers = {} as PromiseWithResolvers<T>;
    resolvers.promise = new Promise<T>((resolve, reject) => {
      resolvers.resolve = resolve;
      resolvers.reject = reject;
    });
    return resolvers;
  };
}
