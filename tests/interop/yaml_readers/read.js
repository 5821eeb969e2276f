// Reads a JSON list of YAML texts, and prints what the named js-yaml makes of each.
const yaml = require(process.argv[2]);

function read(text) {
  try {
    return yaml.load(text);
  } catch (error) {
    return error.message;
  }
}

const texts = JSON.parse(require("fs").readFileSync(0, "utf8"));
console.log(JSON.stringify(texts.map(read)));
