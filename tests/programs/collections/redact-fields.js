async () => {
  const {
    ssn,
    pay: { base = 0, bonus = 500 } = {},
    ...rest
  } = { id: 7, ssn: "000-00-1234", pay: { base: null }, name: "Ada" };
  return { ...rest, last4: ssn.slice(-4), base, bonus, ...(bonus > 900 && { flag: true }) };
};
