package main

import "encoding/base64"

// A rawText is a name or a path from the shim. It comes as base64, since JSON
// cannot hold invalid UTF-8.
type rawText string

func (t *rawText) UnmarshalText(encoded []byte) error {
	text, err := base64.StdEncoding.AppendDecode(nil, encoded)
	*t = rawText(text)
	return err
}

func texts(raw []rawText) (list []string) {
	for _, text := range raw {
		list = append(list, string(text))
	}
	return list
}
