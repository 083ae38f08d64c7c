{"text": "the otter"}
{"text": "the river"}
