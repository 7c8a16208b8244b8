async () => {
  class BusinessDate extends Date {
    get isWeekend() {
      return this.getDay() % 6 === 0;
    }
  }
  const date = new BusinessDate("3 January 2026");
  return {
    weekend: date.isWeekend,
    kinds: [date instanceof Date, date instanceof BusinessDate, new Date(0).constructor === Date],
    tag: Object.prototype.toString.call(date),
    copies: [new Date(date), new date.constructor(+date + 1), new Date("due 1/2/26".match(/[\d/]+/))].map(Number),
  };
}
