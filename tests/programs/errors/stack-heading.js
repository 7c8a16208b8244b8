async () => {
  const error = new Error("stock is short");
  return [error.stack.split("\n")[0], JSON.stringify(error), Object.getOwnPropertyNames(error).sort()];
};
