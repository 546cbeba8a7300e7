// The policy, on bands of out-of-fold rows, riskiest first.
(() => {
  const data = JSON.parse(document.getElementById("what-if").textContent);
  const form = document.getElementById("amounts");
  const inputs = [...form.querySelectorAll("input")];

  function price(a, asShipped) {
    const saved = a.success_rate * a.event_cost;
    const breakEven = (a.action_cost + a.false_alarm_cost) / (saved + a.false_alarm_cost);
    const threshold = asShipped && data.threshold !== null ? data.threshold : breakEven;
    const rows = data.bands.reduce((sum, band) => sum + band.rows, 0);
    const affordable = data.budget === null ? Infinity : Math.floor(data.budget * rows / a.action_cost);
    const limit = Math.min(data.limit ?? Infinity, affordable);
    let actions = 0, profit = 0, everybody = 0;
    for (const band of data.bands) {
      const gain = band.events * saved - band.rows * a.action_cost
        - (band.rows - band.events) * a.false_alarm_cost;
      const taken = band.risk > threshold ? Math.min(band.rows, limit - actions) : 0;
      actions += taken;
      profit += gain * taken / band.rows;
      everybody += gain;
    }
    const per1000 = (value) => 1000 * value / rows;
    return { threshold, actions: per1000(actions), profit: per1000(profit), everybody: per1000(everybody) };
  }

  const whole = (value) => Math.round(Math.abs(value)).toLocaleString("en-US");
  const money = (value) =>
    (value <= -0.5 ? "-" : "") + data.currency + (/\p{L}$/u.test(data.currency) ? " " : "") + whole(value);
  const formats = {
    threshold: (value) => value < 1 ? (100 * value).toFixed(value < 0.001 ? 3 : 1) + "%" : "never pays",
    actions: whole,
    profit: money,
    everybody: money,
  };

  function update() {
    const amounts = Object.fromEntries(inputs.map((input) => [input.name, input.valueAsNumber]));
    const valid = form.checkValidity() && amounts.event_cost > 0;
    const result = price(amounts, inputs.every((input) => input.valueAsNumber === +input.defaultValue));
    document.getElementById("amounts-error").hidden = valid;
    for (const [name, format] of Object.entries(formats)) {
      const shown = document.getElementById("what-if-" + name);
      shown.textContent = valid ? format(result[name]) : "–";
      shown.dataset.value = result[name];
    }
  }

  form.addEventListener("input", update);
  form.addEventListener("reset", () => setTimeout(update));
  form.addEventListener("submit", (event) => event.preventDefault());
  update();
})();
