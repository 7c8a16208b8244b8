async () => {
  return [7, 42, 123456].map(
    (number) => `INV-${number.toLocaleString("en-US", { minimumIntegerDigits: 5, useGrouping: false })}`,
  );
};
