package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/s3utils"
)

// A bucket is a store on S3: the objects directly under one prefix.
type bucket struct {
	client *minio.Client
	name   string
	prefix string // empty, or ends with a slash
}

const (
	s3Scheme = "s3://"

	// One part is in memory at a time. S3 takes 10,000, so they grow only for a backup of over 78 GiB.
	minPartBytes = 8 << 20
	maxParts     = 10_000

	cleanUpTimeout = 10 * time.Second
)

// It does not quote the URL, which may hold a secret.
var errS3URL = errors.New("an S3 URL is s3://bucket/prefix, with no at sign, question mark, or empty, . or .. part; credentials go in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")

// openBucket takes what follows the scheme. As with AWS's own tools, none of it is percent-encoded.
func openBucket(location string) (store, error) {
	location = strings.TrimSuffix(location, "/")
	name, prefix, _ := strings.Cut(location+"/", "/")
	if !fs.ValidPath(location) || strings.ContainsAny(location, "@?") || strings.Contains(name, ":") || s3utils.CheckValidBucketName(name) != nil {
		return nil, errS3URL
	}
	client, err := newS3Client()
	if err != nil {
		return nil, err
	}
	return bucket{client, name, prefix}, nil
}

func (b bucket) path(file string) string { return s3Scheme + b.name + "/" + b.prefix + file }

// split takes the prefix as the name of an object. The top of a bucket has none.
func (b bucket) split() (parent bucket, file string) {
	b.prefix, file = path.Split(strings.TrimSuffix(b.prefix, "/"))
	return b, file
}

func partBytes(size int64) int64 { return max(minPartBytes, (size+maxParts-1)/maxParts) }

func (b bucket) put(ctx context.Context, file string, r io.Reader, size int64, verify func(io.Reader) error) error {
	// The library aborts an upload that fails, even if that is because ctx has ended.
	_, err := b.client.PutObject(ctx, b.name, b.prefix+file, r, size, minio.PutObjectOptions{
		PartSize: uint64(partBytes(size)),
		// Buckets with Object Lock demand it. To Google the library sends one part, which it would hold whole to digest.
		SendContentMd5: !s3utils.IsGoogleEndpoint(*b.client.EndpointURL()),
	})
	if err != nil {
		return err
	}
	stored, err := b.open(ctx, file)
	if err == nil {
		err = verify(stored)
		stored.Close()
	}
	if err != nil {
		// It would pass for the newest backup.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTimeout)
		defer cancel()
		if left := b.remove(ctx, file); left != nil {
			return fmt.Errorf("%w; remove the object, which could not be done here: %w", err, left)
		}
	}
	return err
}

func (b bucket) open(ctx context.Context, file string) (Archive, error) {
	body, info, _, err := minio.Core{Client: b.client}.GetObject(ctx, b.name, b.prefix+file, minio.GetObjectOptions{})
	switch {
	case minio.ToErrorResponse(err).Code == minio.NoSuchKey:
		return nil, fs.ErrNotExist
	case err != nil:
		return nil, err
	case info.Size == 0: // SeaweedFS answers so for a prefix
		return nil, errors.Join(fs.ErrNotExist, body.Close())
	default:
		return Sized(body, info.Size), nil
	}
}

func (b bucket) list(ctx context.Context) (files []string, err error) {
	// Asked for a prefix that ends within a name, SeaweedFS 4.09 drops every page but the first.
	for object := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: b.prefix}) {
		if object.Err != nil {
			return nil, object.Err
		} else if file := strings.TrimPrefix(object.Key, b.prefix); strings.HasPrefix(file, namePrefix) {
			files = append(files, file)
		}
	}
	return files, ctx.Err() // the library ends a cancelled listing as if it were whole
}

func (b bucket) remove(ctx context.Context, file string) error {
	return b.client.RemoveObject(ctx, b.name, b.prefix+file, minio.RemoveObjectOptions{})
}

func (b bucket) sweep(ctx context.Context, chosen func(file string) bool) (err error) {
	for upload := range b.client.ListIncompleteUploads(ctx, b.name, b.prefix+namePrefix, true) {
		if err = errors.Join(err, upload.Err); chosen(strings.TrimPrefix(upload.Key, b.prefix)) {
			err = errors.Join(err, minio.Core{Client: b.client}.AbortMultipartUpload(ctx, b.name, upload.Key, upload.UploadID))
		}
	}
	return err
}
