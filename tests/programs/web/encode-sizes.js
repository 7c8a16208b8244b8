async () => {
  return ["Ada", "Zoë", "€5", "😀", "\ud83d", ""].map((sms) => [...new TextEncoder().encode(sms)]);
};
