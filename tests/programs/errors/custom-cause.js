async () => {
  class PayrollError extends Error {
    name = "PayrollError";
    code = 422;
  }
  const e = new PayrollError("run failed", { cause: new RangeError("hours") });
  return [String(e), e.cause.message, { ...e }, e instanceof Error, Error.isError(e)];
};
