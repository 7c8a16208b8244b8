async () => {
  class Deal {
    size = 5;
    get fee() {
      return 1;
    }
  }
  const [deal, error, view] = structuredClone([
    new Deal(),
    new RangeError("late", { cause: 3 }),
    {
      get n() {
        return 2;
      },
    },
  ]);
  return [deal, "fee" in deal, error instanceof RangeError, error.message, error.cause, view];
};
