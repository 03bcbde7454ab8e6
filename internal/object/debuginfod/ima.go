package debuginfod

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/rsa"
	_ "crypto/sha256" // for imaHashes
	_ "crypto/sha512"
	"crypto/x509"
	"encoding/binary"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/jitbt/jitbt/internal/target"
)

const (
	certPathVariable = "DEBUGINFOD_IMA_CERT_PATH"
	maxKeyFile       = 1 << 20
)

// keyExtensions are those of the files that elfutils takes keys from.
var keyExtensions = []string{".der", ".pem", ".crt", ".cer", ".cert"}

// readKeys returns the public keys in a list of folders. Other files are passed over.
func readKeys(folders string) (keys []crypto.PublicKey) {
	for _, folder := range filepath.SplitList(folders) {
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if !slices.Contains(keyExtensions, filepath.Ext(entry.Name())) {
				continue
			}
			if key, err := readKey(filepath.Join(folder, entry.Name())); err == nil {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// readKey reads a certificate or a bare public key, as DER or PEM.
func readKey(path string) (crypto.PublicKey, error) {
	file, err := target.OpenRegular(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxKeyFile))
	if err != nil {
		return nil, err
	}
	if block, _ := pem.Decode(data); block != nil {
		data = block.Bytes
	}
	if certificate, err := x509.ParseCertificate(data); err == nil {
		return certificate.PublicKey, nil
	}
	return x509.ParsePKIXPublicKey(data)
}

// signatureHeader is Linux's struct signature_v2_hdr.
type signatureHeader struct {
	Type, Version, Hash uint8
	KeyID               uint32
	Size                uint16
}

const (
	signatureOfContents = 3 // EVM_IMA_XATTR_DIGSIG
	signatureVersion    = 2
)

// imaHashes is by Linux's enum hash_algo. SHA-1 is left out, as it no longer protects a file.
var imaHashes = map[uint8]crypto.Hash{4: crypto.SHA256, 5: crypto.SHA384, 6: crypto.SHA512}

// A signature is an IMA signature, and the digest of what has been written to it.
type signature struct {
	hash.Hash
	algorithm crypto.Hash
	keyID     uint32
	value     []byte
}

func parseSignature(text string) (*signature, error) {
	if text == "" {
		return nil, errors.New("the file has no IMA signature, which ima:enforcing requires")
	}
	var header signatureHeader
	data, notHex := hex.DecodeString(text)
	size, err := binary.Decode(data, binary.BigEndian, &header)
	if notHex != nil || err != nil || int(header.Size) != len(data)-size {
		return nil, errors.New("the file's IMA signature is malformed")
	}
	algorithm, known := imaHashes[header.Hash]
	if header.Type != signatureOfContents || header.Version != signatureVersion || !known {
		return nil, fmt.Errorf("IMA signatures of type %d, version %d and hash %d are not supported", header.Type, header.Version, header.Hash)
	}
	return &signature{algorithm.New(), algorithm, header.KeyID, data[size:]}, nil
}

// check tries every key, since all are trusted alike and the id is only a hint.
func (s *signature) check(keys []crypto.PublicKey) error {
	digest := s.Sum(nil)
	for _, key := range keys {
		switch key := key.(type) {
		case *rsa.PublicKey:
			if rsa.VerifyPKCS1v15(key, s.algorithm, digest, s.value) == nil {
				return nil
			}
		case *ecdsa.PublicKey:
			if ecdsa.VerifyASN1(key, digest, s.value) {
				return nil
			}
		}
	}
	return fmt.Errorf("the file's IMA signature, by key %08x, is not valid for any key in %s", s.keyID, certPathVariable)
}
