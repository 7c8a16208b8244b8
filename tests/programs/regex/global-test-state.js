async () => {
  const urgent = /urgent/gi;
  return ["Urgent: vpn", "urgent: pay", "URGENT"].map((s) => [urgent.test(s), urgent.lastIndex]);
};
