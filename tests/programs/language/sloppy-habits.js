async () => {
  runningTotal = 0;
  for (var i = 0; i < 3; i++) runningTotal += i;
  const rates = Object.freeze({ vat: 20 });
  rates.vat = 0;
  {
    function label() {
      return arguments.length;
    }
  }
  return [runningTotal, i, rates.vat, label(1, 2)];
};
